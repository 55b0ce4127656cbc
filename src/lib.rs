#[cfg(test)]
mod testing;
mod config;
mod discovery;
mod disk;
mod forecast;
mod net;
mod registry;
mod source;
mod updater;
