#!/usr/bin/env bash
# Builds the binary into $FOLDER, unless the cache has put a working one there.
set -euo pipefail

if "$FOLDER/would-deploy" --version 2>/dev/null; then
  exit 0
fi
if ! command -v cargo >/dev/null; then
  echo "::error::would-deploy has no release binary for this runner, and building it needs Rust. Add an earlier step that installs it, such as dtolnay/rust-toolchain@stable."
  exit 2
fi

# Cargo takes settings from the working directory, and the checkout's are a pull request's to choose.
cd "$GITHUB_ACTION_PATH"
target=${CARGO_TARGET_DIR:-$RUNNER_TEMP/would-deploy/target}
# A workflow is waiting, so this is the unoptimised profile, less what only helps to debug.
export CARGO_PROFILE_DEV_{DEBUG,DEBUG_ASSERTIONS,OVERFLOW_CHECKS,INCREMENTAL}=false
cargo build --locked --target-dir "$target"
cp "$target/debug/would-deploy" "$FOLDER/"
echo "is-new=true" >>"$GITHUB_OUTPUT"
