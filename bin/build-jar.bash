# The part of bin/fenceline that only a checkout needs: builds $jar if it is missing or stale.
unfinished=$jar.building

# Directories count too, because deleting a source changes only its directory.
is_stale() (
  [[ -f $jar && ! -e $unfinished ]] || return 0
  cd "$root"
  [[ -n $(find pom.xml schema policies plans-example-repo \
    reconciler/{driver-api,model,kernel,core,engine,drivers,support,api,plans,stores,review,server,cli,testing/standins}/{pom.xml,src/main} \
    -newer "$jar" -print -quit 2>/dev/null) ]]
)

# Held on descriptor 9, so the kernel releases it however this script ends. macOS has no flock.
lock() {
  if command -v flock >/dev/null; then flock 9; else perl -e 'flock STDIN, 2 or die $!' <&9; fi
}

build() {
  command -v "${java}c" >/dev/null || die "the first run builds the jar, and $java has no compiler: $get_java"
  echo "fenceline: building $jar" >&2
  mkdir -p "$(dirname "$jar")" && touch "$unfinished" || die "cannot write $jar"
  # Unlinked and not overwritten, because a node may be running from them.
  rm -f "$jar" "$classes"
  (cd "$root" && ./mvnw -q -B -Dquick -Dmaven.test.skip=true -pl reconciler/cli -am package) ||
    die "the build failed; Maven's output is above"
  # Dated to the start of the build, so that an edit made during it is built next time.
  touch -r "$unfinished" "$jar"
  rm "$unfinished"
}

# It only makes start-up faster, so a failure leaves an empty file, and is not tried again.
archive_classes() {
  "$root/bin/archive-classes" "$jar" "$root/plans-example-repo" || { rm -f "$classes" && : >"$classes"; }
}

{
  lock
  if is_stale; then build </dev/null >&2 9<&-; fi
  if [[ $jar -nt $classes && ${1:-} != serve && -w ${jar%/*} ]]; then archive_classes </dev/null &>/dev/null 9<&- || true; fi
} 9<"$root/reconciler"
