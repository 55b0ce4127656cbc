//! Text as people wrote it: encodings, YAML with positions, and the wording that quotes it back.

pub mod encoding;
pub mod hole;
mod location;
pub mod paths;
mod texts;
pub mod wording;
pub mod yaml;

pub use location::{Located, Location};
use sha2::{Digest, Sha256};
pub use texts::Texts;

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
