#pragma once

#include <map>
#include <string>
#include <vector>

#include "weft/base/json.h"

namespace weft::runner {

/// Environment variables by name.
using Environment = std::map<std::string, std::string>;

/// A runner's settings. configs/runner.yml explains each.
struct Settings {
  std::vector<std::string> pass_env;
  Environment env;
  std::map<std::string, std::string> node;
  std::string tool_cache;
  std::string container_engine;
  std::vector<std::string> container_mounts;
  std::string before_job;
  std::string after_job;
  std::vector<std::string> hide;
  std::vector<std::string> sandbox_mounts;
  double work_tree_days = 14;
  double work_trees_gb = 100;
};
BOOST_DESCRIBE_STRUCT(Settings, (),
                      (pass_env, env, node, tool_cache, container_engine, container_mounts, before_job, after_job, hide,
                       sandbox_mounts, work_tree_days, work_trees_gb))

/// Throws workflow::InvalidFile, with the place of each unknown key or bad value.
Settings ReadSettings(const std::string& path);

/// The labels that every runner on this machine has: "self-hosted", "linux" and its architecture.
std::vector<std::string> MachineLabels();

}  // namespace weft::runner
