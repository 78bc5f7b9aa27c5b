#!/usr/bin/env bash
# Runs the manual's Slurm example on a cluster of one node, on loopback: whole, and then with a shard that fails.
set -euo pipefail
source tests/support/quietly.sh
program=$(realpath "$1")
# shellcheck disable=SC2016
example=$(sed -n '/^### A Slurm array/,/^```$/p' docs/ci.md | sed '1,/^```bash$/d; $d')
scratch=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir bin state spool
PATH=$scratch/bin:$PATH:/usr/sbin

free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
export SLURM_CONF=$scratch/slurm.conf
cat >slurm.conf <<END
ClusterName=check
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=node Default=YES
END
mungekey --create --keyfile munge.key
munged --foreground --force --socket "$scratch/munge.socket" --key-file munge.key --pid-file munge.pid --seed-file munge.seed \
  2>munge.log &
daemons+=($!)
timeout 20 sh -c 'until [ -S munge.socket ]; do sleep 0.1; done'
slurmctld -D 2>slurmctld.log &
daemons+=($!)
slurmd -D -N node 2>slurmd.log &
daemons+=($!)

cat >bin/netplay <<END
#!/bin/sh
[ "\${SLURM_ARRAY_TASK_ID:-none}" != "\$FAILING_SHARD" ] || exit 3
exec "$program" "\$@"
END
chmod +x bin/netplay
echo '{"duration": "3s", "expect": ["view_lag.mean < 300ms"]}' >game.json

FAILING_SHARD=0 quietly timeout 200 bash -ec "$example"
quietly test -s sweep.html
quietly diff <("$program" sweep game.json --repeat auto | sed -n 1p) <(grep -m 1 'launch with' merge.txt)

status=0
FAILING_SHARD=2 timeout 200 bash -ec "$example" >/dev/null || status=$?
quietly test "$status" = 2
quietly grep 'shard 2.*missing' merge.txt
echo "On Slurm the shards merge to the whole sweep's answer, and a failed one is named."
