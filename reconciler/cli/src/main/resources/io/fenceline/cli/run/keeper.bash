# fenceline run's keeper. It reads orders, and stops the workload when they end or fail to come:
#   watch PID       the command, which leads a session
#   allow SECONDS   how long to wait for the next order
#   signal NAME     passes a signal to the command
# Exits 0 once the workload is gone, 3 if it stopped it unasked, and 1 if a process will not die.
mark=$1 allowed=$2 kill_after_ms=$3
leader= unasked=0
declare -A ours=()

trap '' TERM INT HUP QUIT PIPE USR1
[[ -r /proc/self/stat ]] && mapfile -d '' </dev/null || exit 1
echo ready

is_marked() {
  local variables variable
  mapfile -d '' -t variables <"/proc/$1/environ" || return
  for variable in "${variables[@]}"; do [[ $variable != "$mark" ]] || return 0; done
  return 1
}

# Sets "living" to the processes in the command's session or with its mark, and their descendants.
# They are remembered with their start times, since a child may lose its parent meanwhile.
survey() {
  local path pid stat grew=1
  local -A parent=() started=() found=()
  for path in /proc/[0-9]*; do
    pid=${path#/proc/} stat=
    read -r -d '' stat <"$path/stat"
    set -- ${stat##*) }
    # A zombie is gone, unless it has other threads.
    [[ $# -ge 20 && ($1 != [ZX] || ${18} -gt 1) ]] || continue
    parent[$pid]=$2 started[$pid]=${20}
    if [[ $4 == "$leader" || ${ours[$pid]} == "${20}" ]] || is_marked "$pid"; then found[$pid]=1; fi
  done
  while ((grew)); do
    grew=0
    for pid in "${!parent[@]}"; do
      if [[ ! ${found[$pid]} && ${found[${parent[$pid]}]} ]]; then found[$pid]=1 grew=1; fi
    done
  done
  living=("${!found[@]}")
  for pid in "${living[@]}"; do ours[$pid]=${started[$pid]}; done
  ((${#living[@]}))
} 2>/dev/null

# The uptime, which no clock change moves.
tick() {
  read -r now_ms _ </proc/uptime
  now_ms=$((10#${now_ms/./} * 10))
}

# Sends a signal to what lives, again and again, for some milliseconds. Fails if any is left.
outlast() {
  tick
  local until_ms=$((now_ms + $2))
  while survey; do
    kill -s "$1" "${living[@]}" 2>/dev/null
    tick
    ((now_ms < until_ms)) || return 1
    sleep 0.05
  done
}

while :; do
  read -r -t "$allowed" order value || { (($? > 128)) && unasked=3; break; }
  case $order in
    watch) leader=$value ;;
    allow) allowed=$value ;;
    # The signal may end the command, and orphan children that are known only by their descent.
    signal) survey && kill -s "$value" "$leader" 2>/dev/null ;;
  esac
done

survey || exit $unasked
kill -s TERM "${living[@]}" 2>/dev/null
outlast 0 "$kill_after_ms" || outlast KILL 10000 || {
  echo "fenceline run: still running, though killed: ${living[*]}" >&2
  exit 1
}
exit $unasked
