//! From facts to findings. Each rule is one file, named after its id.

mod evaluate;

mod remedy;
mod rule;
mod sentences;
mod silence;
mod subject;
mod write_settings;

mod annotations_ignored;
mod application_not_selected;
mod build_time_order;
mod cannot_start;
mod competing_updaters;
mod deprecated_setting;
mod downgrade;
mod frozen;
mod ignored_constraint;
mod image_not_live;
mod invalid_allow_tags;
mod invalid_constraint;
mod invalid_controller_config;
mod invalid_ignore_tags;
mod invalid_image_list;
mod invalid_resource;
mod missing_allow_tags;
mod missing_image;
mod mixed_branches;
mod moving_tag;
mod no_candidates;
mod not_applied;
mod not_synced;
mod orphaned_override;
mod pick_changes;
mod render_fails;
mod rollback_baseline;
mod rollback_undone;
mod secret_elsewhere;
mod stale_filter;
mod stalled;
mod strategy_reset;
mod suspicious_pick;
mod text_order;
mod unknown_key;
mod unknown_strategy;
mod unquoted_number;
mod unsupported_source;
mod update_blocked;
mod update_reverted;
mod updates_stop;
mod version_sensitive;
mod write_back_fails;
mod write_breaks_image;
mod write_has_no_effect;
mod write_reaches_others;
mod wrong_branch;
mod wrong_current;

pub use rule::{Rule, Sample};
pub use subject::Facts;

use crate::model::Finding;

/// In the order of the manual.
pub static ALL: &[&Rule] = &[
    &missing_allow_tags::RULE,
    &mixed_branches::RULE,
    &wrong_branch::RULE,
    &invalid_allow_tags::RULE,
    &invalid_ignore_tags::RULE,
    &invalid_image_list::RULE,
    &invalid_resource::RULE,
    &invalid_constraint::RULE,
    &ignored_constraint::RULE,
    &unknown_key::RULE,
    &unknown_strategy::RULE,
    &strategy_reset::RULE,
    &deprecated_setting::RULE,
    &annotations_ignored::RULE,
    &competing_updaters::RULE,
    &unsupported_source::RULE,
    &update_reverted::RULE,
    &no_candidates::RULE,
    &stale_filter::RULE,
    &moving_tag::RULE,
    &build_time_order::RULE,
    &text_order::RULE,
    &suspicious_pick::RULE,
    &update_blocked::RULE,
    &downgrade::RULE,
    &rollback_baseline::RULE,
    &unquoted_number::RULE,
    &application_not_selected::RULE,
    &not_applied::RULE,
    &invalid_controller_config::RULE,
    &secret_elsewhere::RULE,
    &updates_stop::RULE,
    &render_fails::RULE,
    &orphaned_override::RULE,
    &image_not_live::RULE,
    &write_has_no_effect::RULE,
    &write_breaks_image::RULE,
    &write_back_fails::RULE,
    &write_reaches_others::RULE,
    &wrong_current::RULE,
    &missing_image::RULE,
    &stalled::RULE,
    &cannot_start::RULE,
    &not_synced::RULE,
    &frozen::RULE,
    &rollback_undone::RULE,
    &pick_changes::RULE,
    &version_sensitive::RULE,
];

/// Worst first, then in file order. Silenced findings are included and marked.
pub fn evaluate(facts: &Facts<'_>) -> Vec<Finding> {
    evaluate::with_rules(ALL, facts)
}

pub fn ids() -> Vec<&'static str> {
    ALL.iter().map(|rule| rule.id).collect()
}
