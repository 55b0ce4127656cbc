#!/usr/bin/env bash
# Turns the INPUT_* variables into flags and runs the binary, which writes the summary and the counts itself.
set -euo pipefail
# shellcheck source=.github/action/identity.sh
source "$GITHUB_ACTION_PATH/.github/action/identity.sh"

refuse() {
  echo "::error::$1"
  echo "exit-code=2" >>"$GITHUB_OUTPUT"
  exit 2
}

# Sets $value to the input that is named like the flag.
read_input() {
  local variable
  variable=INPUT_$(tr 'a-z-' 'A-Z_' <<<"$1")
  value=${!variable}
}

# Adds each line of $2 behind the prefix $1.
add_lines() {
  local line
  while read -r line; do
    [[ -z $line ]] || arguments+=("$1$line")
  done <<<"${2//$'\r'/}"
}

# Has the binary write the format $1 to the file $2 as well, and names that file in an output.
save() {
  arguments+=("--save=$1=$results/$2")
  echo "$1=$results/$2" >>"$GITHUB_OUTPUT"
}

case $INPUT_COMMAND in
  check) INPUT_POST=${INPUT_POST:-true} ;;
  query) [[ -n $INPUT_TARGET ]] || refuse "The query command needs the target input: APP, APP/ALIAS or an image." ;;
  where) [[ -n ${INPUT_COMMIT:=$INPUT_TARGET} ]] || refuse "The where command needs the commit input." ;;
  status | report | keep) ;;
  *) refuse "The command input must be check, status, where, query, report or keep." ;;
esac
[[ -z $INPUT_GHCR_TOKEN ]] || export GHCR_TOKEN=$INPUT_GHCR_TOKEN
[[ -z ${INPUT_SOURCE_TOKEN:-} ]] || export SOURCE_TOKEN=$INPUT_SOURCE_TOKEN
# The cache steps take a relative path from the workspace, whatever the working directory.
[[ $INPUT_CACHE_DIR == /* ]] || INPUT_CACHE_DIR=$GITHUB_WORKSPACE/$INPUT_CACHE_DIR

arguments=("$INPUT_COMMAND")
for flag in post offline exhaustive allow-incomplete allow-remote no-cache no-base all verbose details explain; do
  read_input "$flag"
  case $value in
    true | True | TRUE) arguments+=("--$flag") ;;
    false | False | FALSE | "") ;;
    *) refuse "The $flag input must be true or false." ;;
  esac
done
for flag in deploy-branch rollback-state registry ignore-tags platforms controller-version config at recent snapshot \
  cache-dir format output base fail-on update-strategy semver-constraint current since tag push running source \
  app label namespace rollbacks; do
  read_input "$flag"
  add_lines "--$flag=" "$value"
done
# Untrimmed, because stray whitespace in a filter is one of the faults that a query is there to show.
[[ -z $INPUT_ALLOW_TAGS ]] || arguments+=("--allow-tags=$INPUT_ALLOW_TAGS")

results=$(mktemp -d "$RUNNER_TEMP/would-deploy/results.XXXXXX")
save json result.json
case $INPUT_COMMAND in
  check | status)
    save sarif result.sarif
    [[ $INPUT_POST == [tT]* || $INPUT_FORMAT == github ]] || arguments+=("--save=github=$results/annotations")
    ;;
  report) save html report.html ;;
esac
case $INPUT_COMMAND in
query)
  add_lines --path= "$INPUT_PATHS"
  arguments+=(-- "$INPUT_TARGET")
  ;;
where)
  arguments+=(-- "$INPUT_COMMIT")
  add_lines "" "$INPUT_PATHS"
  ;;
keep)
  arguments+=(--)
  add_lines "" "$INPUT_TARGET"
  ;;
*)
  arguments+=(--)
  add_lines "" "$INPUT_PATHS"
  ;;
esac

status=0
"$FOLDER/would-deploy" "${arguments[@]}" </dev/null || status=$?
[[ ! -f $results/annotations ]] || cat "$results/annotations"
echo "exit-code=$status" >>"$GITHUB_OUTPUT"
if [[ $status == 3 ]] && ! { command -v helm && command -v kustomize; } >/dev/null; then
  echo "::notice::This runner lacks helm or kustomize. If the result names either, add an earlier step that installs it, such as azure/setup-helm or imranismail/setup-kustomize."
fi
# Named by content, so that a run which learned nothing uploads nothing.
if [[ -n $(ls -A "$INPUT_CACHE_DIR" 2>/dev/null) ]]; then
  echo "metadata-key=would-deploy-sealed-$(sha256_of_files "$INPUT_CACHE_DIR")" >>"$GITHUB_OUTPUT"
fi
exit "$status"
