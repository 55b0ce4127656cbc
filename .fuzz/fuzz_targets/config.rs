#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| would_deploy::fuzz::config(input));
