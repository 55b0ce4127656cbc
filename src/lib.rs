#[cfg(test)]
mod testing;
mod config;
mod discovery;
mod disk;
mod fix;
mod forecast;
mod net;
mod registry;
mod review;
mod rules;
mod source;
mod updater;
