#pragma once

#include <string>
#include <vector>

#include "runner/step_run.h"

// The actions that Weft carries out itself. They run in the slot, also for a job in a container.
namespace weft::runner {

// A step's `with`. One that is absent or empty has its default.
class Inputs {
 public:
  Inputs(const StepRun& run, expr::Value given);

  std::string Text(std::string_view name, std::string_view fallback = "") const;
  bool Flag(std::string_view name, bool fallback = false) const;
  int64_t Number(std::string_view name, int64_t fallback) const;
  std::string Required(std::string_view name) const;

  // Fails the step at that input's line.
  [[noreturn]] void Refuse(std::string_view name, const std::string& why) const;

  // The action's major version, from its ref or from the comment beside a pinned commit; else the latest.
  int major() const { return major_; }

 private:
  const workflow::Step& step_;
  expr::Value given_;
  int major_;
};

struct Builtin {
  std::string_view name;    // OWNER/NAME[/PATH]
  std::string_view inputs;  // those that it takes, between spaces
  void (*run)(StepRun&, const Inputs&);
  std::string_view required;
};

const Builtin* FindBuiltin(const workflow::Uses& uses);
void RunBuiltin(const Builtin& builtin, StepRun& run, const expr::Value& with);

void WarnOfUnknownInputs(const StepRun& run, const std::vector<std::string>& known);

void Checkout(StepRun& run, const Inputs& inputs);
void UploadArtifact(StepRun& run, const Inputs& inputs);
void MergeArtifacts(StepRun& run, const Inputs& inputs);
void DownloadArtifact(StepRun& run, const Inputs& inputs);
void RestoreCache(StepRun& run, const Inputs& inputs);
void SaveCache(StepRun& run, const Inputs& inputs);
void RestoreAndSaveCache(StepRun& run, const Inputs& inputs);

}  // namespace weft::runner
