// Package mpi lets the processes that mpirun or srun starts train one model
// together. It loads Open MPI's library at run time, so a program that never
// calls [Join] does not need it.
package mpi
