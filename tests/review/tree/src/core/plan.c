#include "base.h"

int plan_cost(int rows) {
  int cost = rows * 2;
  return cost < PLAN_LIMIT ? cost : PLAN_LIMIT;
}
