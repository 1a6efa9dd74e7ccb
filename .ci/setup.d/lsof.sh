# The dashboard asks lsof whose connection it is, where the system has no table of sockets.
if ! command -v lsof > /dev/null; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends lsof
fi
