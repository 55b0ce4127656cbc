//! The nouns that every other folder speaks in. docs/architecture.md has a glossary.

mod analysis;
mod application;
mod artifact;
mod breach;
mod change;
mod cluster;
pub mod commit;
mod controller;
mod delivery;
mod deployed;
mod edit;
mod failure;
pub mod family;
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
mod render_failure;
mod replay;
mod retention;
mod selection;
mod selector;
#[cfg(test)]
mod selector_tests;
mod settings;
pub mod shape;
mod source;
mod state;
mod subscription;
mod write_target;

pub use analysis::{Analysis, Assessment, Comparison, Loosening, Purpose, Tally, Totals, Verdict};
pub use application::Application;
pub use artifact::{Artifact, Build, Child, Dropped, ImageConfig, Outline, Part};
pub use breach::{Breach, BreachKind, Breaches, Limit, Witness};
pub use change::{Change, CommitRange, Difference, Restarts};
pub use cluster::{Cluster, Container, LiveApplication, Observed, Pod};
pub use commit::{CommitFacts, Progress, Relation, Untold, Whereabouts};
pub use controller::{
    Basis, Behaviour, Controller, Installation, OwnNamespace, Release, SkippedImage, SourceChoice,
};
pub use delivery::{
    Breakage, Bystander, Correction, Delivery, NoEffectCause, NotLiveCause, Outcome, UnknownCause,
    Workload, WriteFailure,
};
pub use deployed::{AssessedBuild, Deployed, Lookup, MissingTag, SavedTag, Upkeep};
pub use edit::{Edit, NewValue};
pub use failure::{
    Answer, BaseFailure, NetCause, NetFailure, Persistence, PushTimesFailure, RegistryFailure,
    SetFailure, SetFault, StateFailure,
};
pub use family::{CustomFamily, Family};
pub use finding::{Finding, Level, Novelty, Topic};
pub use forecast::{Advice, AdviceBasis, Evidence, Forecast, Suggestion};
pub use gap::{Gap, Language, PassedOver, Unresolved};
pub use ids::{ApplicationId, SubscriptionId};
pub use image::{Image, PackageName, Tag};
pub use inventory::{Counts, Inventory, artifact_count, by_size};
pub use listing::{Flaw, Listing};
pub use manifest::Provenance;
pub use origin::{Claims, Lineage, Origin, OriginBasis, Silence, SourceRepository, Standing};
pub use pick::{Blocker, Exhausted, Pick, Skip, Winner};
pub use policy::Policy;
pub use problem::{
    ConfigFault, CrdFault, ProblemKind, Rejection, SettingProblem, StopCause, UnreadBecause,
};
pub use pushes::{CLOCK_SKEW, EARLIEST_REAL_DATE, Push, Pushes};
pub use render_failure::{Absence, FileFailure, RenderFailure, Unreadable};
pub use replay::{Activity, Period, Recorded, Replay, ScopeSummary, TagPeriod};
pub use retention::{KeepReason, KeptVersion, PackageSummary, Retention};
pub use selection::{Catalog, Key, Loss, Ranked, Selection, Step};
pub use selector::{Filter, Selector};
pub use settings::{Setting, Settings, Spelling, Strategy};
pub use source::{Source, SourceType};
pub use state::{Health, State};
pub use subscription::{
    Certainty, Current, Declaration, DeclaringResource, Reverter, StrategyReset, Subscription,
};
pub use write_target::{Destination, FileFormat, Slot, Target, WriteBack, WriteKeys, WriteTarget};
