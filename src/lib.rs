#[cfg(test)]
mod testing;
mod source;
mod updater;
