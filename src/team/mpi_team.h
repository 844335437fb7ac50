/* The team of an MPI job. */
#pragma once

#include "team/team.h"

/* Collective. Starts MPI only if there are other ranks: alone, its start-up outlasts many whole
 * runs. */
struct team mpi_team_join(void);
void mpi_team_leave(void);
