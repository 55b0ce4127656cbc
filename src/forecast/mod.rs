//! Asks the registry for the least that settles each answer: picks, suggestions and replay.

mod commit;
mod forecaster;
pub mod lookup;
mod origin;
mod predict;
mod question;
pub mod record;
mod replay;
mod search;

mod siblings;
mod suggest;
#[cfg(test)]
mod tests;

pub use forecaster::Forecaster;
pub use question::{Options, Question};
pub use siblings::Siblings;
