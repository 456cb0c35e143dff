// How the kernels that factor a panel lay out their work-items. It follows from the kind of device.
#pragma once

#include "core/device.hpp"

namespace offblas {

struct PanelShape {
  int group_size;
  int row_lanes;  // The rest of a work-group lies along the columns.
  int cols;
  int least_group_rows;
  int most_groups;  // At most `group_size`.
};

inline PanelShape panel_shape(Program program, const DeviceInfo& device) {
  if (device.identity.type != "gpu" || device.limits.group_size < 256 || device.limits.local_bytes < 32 << 10)
    return {32, 8, 16, 128, 32};
  if (program == Program::lu_panel) return {256, 64, 64, 64, 128};
  return {256, 32, 32, 64, 64};
}

}  // namespace offblas
