#!/usr/bin/env bash
# Runs a command with MPI confined to this machine's loopback interface and shared memory,
# and allowed more ranks than cores. For the demo and the tests; a cluster job needs none of it.
# Usage: jobs/one-machine.sh mpirun -n 2 PROGRAM
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_rmaps_base_oversubscribe=1
# Open MPI 5's names for the same.
export PRTE_MCA_oob_tcp_if_include=lo PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
# MPICH's.
export HYDRA_IFACE=lo UCX_TLS=self,sm FI_TCP_IFACE=lo FI_SOCKETS_IFACE=lo
if ((EUID == 0)); then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
exec "$@"
