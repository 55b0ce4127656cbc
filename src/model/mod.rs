//! The nouns that every other folder speaks in. docs/architecture.md has a glossary.

mod analysis;
mod application;
mod artifact;
mod catalog;
mod cluster;
mod controller;
mod delivery;
mod edit;
mod failure;
pub mod family;
mod filter;
mod finding;
mod forecast;
mod gap;
mod ids;
pub mod image;
mod inventory;
pub mod labels;
mod listing;
pub mod manifest;
mod origin;
mod pick;
mod policy;
mod problem;
mod pushes;
mod replay;
mod saved_tag;
mod selection;
mod selector;
#[cfg(test)]
mod selector_tests;
mod settings;
mod source;
mod state;
mod strategy;
mod subscription;
mod write_target;

pub use analysis::{
    Analysis, Assessment, Comparison, Health, Loosening, Purpose, Tally, Totals, Verdict,
};
pub use application::Application;
pub use artifact::{Artifact, Build, Child, Dropped, ImageConfig};
pub use catalog::Catalog;
pub use cluster::{Cluster, LiveApplication, Pod};
pub use controller::{
    Basis, Behaviour, Controller, Installation, Release, SkippedImage, SourceChoice,
};
pub use delivery::{
    Breakage, Bystander, Correction, Delivery, NoEffectCause, Outcome, UnknownCause, Workload,
    WriteFailure,
};
pub use edit::{Edit, NewValue};
pub use failure::{
    Absence, Answer, BaseFailure, FileFailure, NetCause, NetFailure, Persistence, PushTimesFailure,
    RegistryFailure, RenderFailure, SetFailure, SetFault, StateFailure, Unreadable,
};
pub use family::{CustomFamily, Family};
pub use filter::Filter;
pub use finding::{Finding, Level, Topic};
pub use forecast::{Advice, AdviceBasis, Evidence, Forecast, Suggestion};
pub use gap::{Gap, Language, PassedOver, Unresolved};
pub use ids::{ApplicationId, SubscriptionId};
pub use image::{Image, PackageName, Tag};
pub use inventory::{Counts, Inventory, Standing, artifact_count, by_size};
pub use listing::{Flaw, Listing};
pub use manifest::Provenance;
pub use origin::{Claims, Origin, OriginBasis};
pub use pick::{Blocker, Exhausted, Pick, Skip, Winner};
pub use policy::{Policy, Starter};
pub use problem::{ConfigFault, ProblemKind, Rejection, SettingProblem, StopCause, UnreadBecause};
pub use pushes::{CLOCK_SKEW, EARLIEST_REAL_DATE, Push, Pushes};
pub use replay::{Period, Replay, TagPeriod};
pub use saved_tag::SavedTag;
pub use selection::{Key, Loss, Ranked, Selection, Step};
pub use selector::Selector;
pub use settings::{Setting, Settings, Spelling};
pub use source::{Source, SourceType};
pub use state::State;
pub use strategy::Strategy;
pub use subscription::{
    Certainty, Current, Declaration, DeclaringResource, Reverter, StrategyReset, Subscription,
};
pub use write_target::{Destination, FileFormat, Slot, Target, WriteBack, WriteKeys, WriteTarget};
