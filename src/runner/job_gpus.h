#pragma once

#include <string>
#include <vector>

#include "runner/job.h"

// How a job is told of its GPUs.
namespace weft::runner {

// Sets CUDA_VISIBLE_DEVICES and its kin. One that the workflow has set counts within the job's own devices. With
// `only_its_own` no others can be opened there, and so a driver numbers them from 0.
void AddGpuVariables(const Job& job, bool only_its_own, Environment& variables);

bool AsksForGpus(const std::vector<std::string>& options);

// Whether a container with these options gets the job's GPUs: if they, or the policy, ask for any.
bool GetsGpus(const Job& job, const std::vector<std::string>& options);

// Those options, with just the job's GPUs in place of any that they ask for.
std::vector<std::string> WithOwnGpus(const Job& job, bool podman, std::vector<std::string> options);

}  // namespace weft::runner
