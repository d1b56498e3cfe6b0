/* What every harness of PostgreSQL shares. Include it once, after the .c files that you check. */
#ifndef POSTGRES_HARNESS_H
#define POSTGRES_HARNESS_H

#include "postgres.h"

#include "lockcheck/harness.h"
#include "stand_ins/errors.h"
#include "stand_ins/kernel.h"
#include "stand_ins/locks.h"
#include "stand_ins/memory.h"
#include "stand_ins/processes.h"
#include "stand_ins/statistics.h"
#include "stand_ins/vectors.h"

#endif
