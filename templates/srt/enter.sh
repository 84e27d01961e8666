# Prepares a command inside sandbox-runtime, and becomes it. It must run in the bash 3.2 of macOS.
# RALPHKIT_SRT_STEPS has calls of the functions below, and each RALPHKIT_SRT_SET_ variable a NAME=value.
# Links are made here and not by the runner, so that no link of an agent's can send a write out of the sandbox.

offline() {
  for name in $(compgen -e); do
    case $name in *PROXY* | *proxy* | GIT_SSH_COMMAND | GIT_CONFIG_PARAMETERS) unset "$name" ;; esac
  done
}

online() {
  # The package would have private addresses reached directly, which nothing can be.
  export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1
}

# Removes the links that an earlier command has listed in a file and this one lacks, and lists this one's.
forget() {
  local record=$1 place wanted kept=0 gone=0
  shift
  while IFS= read -r -d '' place; do
    for wanted in "$@"; do [ "$place" = "$wanted" ] && kept=$((kept + 1)) && continue 2; done
    gone=1
    [ -L "$place" ] && rm -f "$place"
  done < "$record"
  # Before a rerun the runner removes what has been written, so a list that is right is left alone.
  [ $kept = $# ] && [ $gone = 0 ] || printf '%s\0' "$@" > "$record"
}

link() {
  [ "$1" -ef "$2" ] && return
  [ -d "${1%/*}" ] || mkdir -p "${1%/*}"
  [ -L "$1" ] || rm -rf "$1"
  ln -sfn "$2" "$1"
}

# Waits for a port of this loopback to listen. A trial connection would be passed on to the user's server.
await_port() {
  local hex table tries=500
  printf -v hex '%04X' "$1"
  until table=$(< /proc/net/tcp) && [[ $table == *":$hex 00000000:0000 0A"* ]] || ((--tries == 0)); do sleep 0.01; done
}

await_proxy() {
  await_port "${HTTP_PROXY##*:}"
}

# Leads a port of this loopback through the proxy to the same port of the machine's.
forward() {
  local login=${HTTP_PROXY#http://}
  login=${login%@*}
  (socat "TCP4-LISTEN:$2,bind=127.0.0.1,fork,reuseaddr" \
    "PROXY:127.0.0.1:$1:$2,proxyport=${HTTP_PROXY##*:},proxyauth=srt:${login#*:}" < /dev/null > /dev/null &)
  await_port "$2"
}

# Leads a port of this loopback to the same port of the job's private one, where its services are.
# Without -t, socat would drop a reply that comes half a second after the client has closed its side.
bridge() {
  (cd "$RALPHKIT_SRT_BRIDGES" && socat -t 3600 "TCP4-LISTEN:$1,bind=127.0.0.1,fork,reuseaddr" \
    "UNIX-CONNECT:$1,retry=100,interval=0.05" < /dev/null > /dev/null &) > /dev/null
  await_port "$1"
}

eval "$RALPHKIT_SRT_STEPS" 2> /dev/null
set -- "$RALPHKIT_SRT_COMMAND"
for name in ${!RALPHKIT_SRT_SET_*}; do set -- "$@" "${!name}"; done
unset name ${!RALPHKIT_SRT_*}
export "${@:2}" 2> /dev/null
exec "$BASH" -c "$1"
