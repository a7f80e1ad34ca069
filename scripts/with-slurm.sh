#!/usr/bin/env bash
# Runs a command beside a one-node Slurm on loopback, and removes that Slurm afterwards.
# Needs root and Debian's packages: apt-get install slurmctld slurmd slurm-client munge
set -euo pipefail

((EUID == 0)) || { echo "Slurm's node daemon needs root." >&2; exit 1; }
PATH=$PATH:/usr/sbin
for program in munged slurmctld slurmd sbatch; do
  command -v $program >/dev/null || { echo "$program is missing; see the top of $0." >&2; exit 1; }
done

home=$(mktemp -d)
chmod 755 "$home"
daemons=()
stop() {
  scancel --me 2>/dev/null || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$home"
}
trap stop EXIT

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=${SLURM_TEST_PORT:=16817}
SlurmdPort=$((SLURM_TEST_PORT + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$home/munge.socket,cred_expire=10
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=normal Nodes=localhost Default=YES PriorityTier=1
PartitionName=urgent Nodes=localhost PriorityTier=2 PreemptMode=OFF
CONF
mkdir "$home/state" "$home/spool"

(umask 077 && head -c 1024 /dev/urandom >"$home/munge.key")
munged --foreground --key-file="$home/munge.key" --socket="$home/munge.socket" \
  --pid-file="$home/munge.pid" --seed-file="$home/munge.seed" >"$home/munge.log" 2>&1 &
daemons+=($!)
sleep 1
slurmctld -D >"$home/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost >"$home/slurmd.log" 2>&1 &
daemons+=($!)

for _ in {1..30}; do
  if [[ $(sinfo --noheader --partition=normal --format=%T 2>/dev/null) == idle ]]; then
    "$@"
    exit
  fi
  sleep 1
done
tail "$home"/*.log >&2
echo "Slurm did not start." >&2
exit 1
