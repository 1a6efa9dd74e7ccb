# PostgreSQL's programs. The tests start servers of their own, on loopback and in scratch folders.
if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' > /dev/null; then
    mkdir -p /etc/postgresql-common/createcluster.d
    echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.d/no-cluster.conf
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql
fi
