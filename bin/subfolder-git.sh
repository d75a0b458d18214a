# Stands in for git in a sandbox whose workspace is a repository's subfolder. It runs git unless that would
# have to write a file outside the workspace. Where that can't be told beforehand, it refuses too.
# lib/tools/sandbox/subfolder-git.ts sets `git`, `top`, and `inside`: the workspace, relative to `top`.

given=("$@"); options=()
while (($#)); do case $1 in
  -C|-c|--git-dir|--work-tree|--namespace|--config-env) options+=("$1" "$2"); shift; shift;;
  -*) options+=("$1"); shift;;
  *) break;;
esac; done
ask() { "$git" "${options[@]}" "$@" 2>/dev/null; }
run() { exec -a git "$git" "${given[@]}"; }
refuse() {
  echo "git $verb did not run: it $1 files outside the workspace, which the sandbox can only read, so the repository would be left half switched. Name paths inside the workspace, or ask the user to run it or to open a chat in $top." >&2
  exit 1
}

verb=$1; shift
for _ in 1 2 3 4 5; do
  alias=$(ask config "alias.$verb") && ! ask --list-cmds=builtins | grep -qxF -- "$verb" || break
  [[ $alias == '!'* ]] && break
  read -ra words <<<"$alias"; verb=${words[0]}; set -- "${words[@]:1}" "$@"
done
writers='checkout|switch|reset|restore|stash|merge|cherry-pick|revert|rebase|pull|am|apply|bisect|clean|rm|mv|read-tree|checkout-index|sparse-checkout'
[[ $verb =~ ^($writers)$ || $alias =~ ^!.*($writers) ]] && [[ $(ask rev-parse --show-toplevel) == "$top" ]] || run

outside=(-- ':/' ":(top,literal,exclude)$inside")
flags=' '; revisions=(); paths=(); dashes=; action=
while (($#)); do
  if [[ $dashes ]]; then paths+=("$1")
  else case $verb:$1 in
    *:--) dashes=1;;
    *:-) revisions+=('@{-1}');;
    checkout:-[bB]|switch:-[cC]|switch:--create|switch:--force-create|stash:-m|stash:--message|merge:-[msX]) shift;;
    restore:--source=*) revisions+=("${1#*=}");;
    restore:-s|restore:--source) revisions+=("$2"); shift;;
    *:--*) flags+="$1 ";;
    *:-*) flags+=$(sed 's/^-//; s/./-& /g' <<<"$1")
          # In `-qb name`, the name is no path.
          [[ $verb:$1 =~ ^(checkout:-[qfmlt]+[bB]|switch:-[qfmt]+[cC]|stash:-[qukaS]+m)$ ]] && shift;;
    stash:*|bisect:*|sparse-checkout:*) [[ $action ]] && paths+=("$1") || action=$1;;
    restore:*|rm:*|mv:*|clean:*) paths+=("$1");;
    *) found=$(ask rev-parse -q --verify "$1^{commit}" || ask for-each-ref --count=1 --format='%(objectname)' "refs/remotes/*/$1")
       if [[ $found ]]; then revisions+=("$found"); else paths+=("$1"); fi;;
  esac; fi
  shift
done
has() { for flag; do [[ $flags == *" $flag "* ]] && return; done; false; }
differs() { ! ask diff --quiet --no-ext-diff --no-relative "$@" "${outside[@]}"; }
untracked() { [[ $(ask ls-files --others --exclude-standard "${outside[@]}") ]]; }
# The files that the paths name, in the index, untracked or in a revision, are all inside.
only_inside() {
  ! ask -c core.quotePath=off ls-files -z --full-name --cached --others --exclude-standard ${revisions:+--with-tree="$revisions"} -- "${paths[@]}" |
    while IFS= read -rd '' file; do [[ $file == "$inside"/* ]] || echo outside; done | grep -q .
}
has -h --help --quit && run
ask update-index -q --refresh >/dev/null

case $verb in
  reset) has --hard --merge --keep || run;;&
  restore) has --staged -S && ! has --worktree -W && run;;&
  rm) has --cached && run;;&
  clean) has -n --dry-run && run; ((${#paths[@]})) || paths=(.);;&
  mv) for path in "${paths[@]}"; do
        [[ $(realpath -m -- "$top/$(ask rev-parse --show-prefix)$path")/ == "$top/$inside"/* || $path == "$top/$inside"/* ]] || refuse 'would move'
      done; run;;
  checkout|restore|rm|clean) ((${#paths[@]})) && { only_inside && run; refuse 'would change'; };;&
  checkout|switch|reset)
    has --orphan && [[ $verb == switch ]] && refuse 'would remove'
    has --hard -f --force --discard-changes && differs HEAD && refuse 'would change'
    for revision in "${revisions[@]}"; do differs HEAD "$revision" && refuse 'would change'; done;;
  stash) case ${action:-push} in
    push|save)
      [[ $action != save ]] && ((${#paths[@]})) && only_inside && run
      differs HEAD || differs --cached || { has -u --include-untracked && untracked; } || has -a --all && refuse 'would change';;
    pop|apply)
      stash=${paths[0]:-0}; [[ $stash =~ ^[0-9]+$ ]] && stash="stash@{$stash}"
      ask rev-parse -q --verify "$stash" >/dev/null || run
      differs "$stash^" "$stash" && refuse 'would change'
      ask rev-parse -q --verify "$stash^3" >/dev/null && differs "$(ask hash-object -t tree /dev/null)" "$stash^3" && refuse 'would add';;
    branch) refuse 'could change';;
  esac;;
  merge|cherry-pick|revert)
    has --abort --skip --autostash && differs HEAD && refuse 'would change'
    has --continue --abort --skip && run
    ((${#paths[@]})) && [[ $verb != merge ]] && refuse 'could change'
    for revision in "${revisions[@]:-@{upstream\}}"; do
      if [[ $verb == merge ]]; then differs "HEAD...$revision"; else differs "$revision^" "$revision"; fi && refuse 'would change'
    done;;
  rebase)
    has --continue --abort --skip || ((${#revisions[@]} > 1)) || has --onto --root && refuse 'could change'
    differs HEAD || [[ $(ask rev-list -1 --full-history "HEAD...${revisions[0]:-@{upstream\}}" "${outside[@]}") ]] && refuse 'would change';;
  apply)
    has --check --stat --numstat --summary --cached && ! has --apply && run
    has --index -3 --3way --unsafe-paths || [[ $(ask rev-parse --show-prefix) != "$inside"/* ]] && refuse 'could change';;
  read-tree) has -u && refuse 'could change';;
  bisect|sparse-checkout) [[ $action =~ ^(log|list|terms)$ ]] || refuse 'could change';;
  restore|rm|clean) ;;
  *) refuse 'could change';;
esac
run
