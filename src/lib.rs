#[cfg(test)]
mod testing;
mod config;
mod discovery;
mod disk;
mod source;
mod updater;
