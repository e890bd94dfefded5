#include "weft/store/store.h"

#include <fcntl.h>

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include <spdlog/spdlog.h>

#include "store/layout.h"
#include "store/migrations.h"
#include "store/sqlite.h"
#include "weft/base/crypto.h"

namespace weft::store {
namespace {

constexpr auto kRetryPause = std::chrono::milliseconds(500);
constexpr auto kLongestDelay = std::chrono::seconds(1);
constexpr size_t kMostIdleReaders = 8;

struct Task {
  Store::Change change;
  std::function<void()> committed;
  std::function<void(std::exception_ptr)> refused;  // null: try until it goes through
};

Descriptor LockDataFolder(const Path& folder) {
  MakePrivateFolder(folder);
  // Weft clears these out as it sees fit.
  for (const char* name : {kFilesFolder, "scratch", "uploads", "mirrors", "work"}) {
    if (std::filesystem::exists(folder / kDatabaseFile) || !std::filesystem::exists(folder / name) ||
        std::filesystem::is_empty(folder / name))
      continue;
    throw Error(Error::kConflict, "{} has no {}, and its '{}' is not empty: give Weft a folder of its own",
                folder.string(), kDatabaseFile, name);
  }
  std::optional<Descriptor> lock = TryLockFolder(folder);
  if (!lock) {
    throw Error(Error::kConflict, "another Weft is using the data folder {}: stop it, or choose another with --data",
                folder.string());
  }
  return std::move(*lock);
}

}  // namespace

struct Store::Impl {
  explicit Impl(const Path& data)
      : folder(std::filesystem::absolute(data)), lock(LockDataFolder(data)), database(folder / kDatabaseFile) {
    // SQLite gives its journal the database's mode, and the folder may be one that others can read.
    OpenFile(database, O_RDWR | O_CREAT, 0600);
    writing = std::make_shared<Connection>(database, true);
    CheckFormat(*writing);
    writing->RunScript(
        "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA "
        "journal_size_limit = 33554432; PRAGMA cache_size = -8192; PRAGMA wal_autocheckpoint = 4000");
    Migrate(*writing);
  }

  void RollBack(const std::string& sql) const {
    if (writing->InTransaction()) writing->RunScript(sql);
  }

  // A change that may be refused is undone alone, unless SQLite itself has given up the transaction.
  void Apply(Task& task, Writer& writer) const {
    if (!task.refused) return task.change(writer);
    writing->Execute("SAVEPOINT change");
    try {
      task.change(writer);
    } catch (const std::exception&) {
      if (!writing->InTransaction()) throw;
      writing->Execute("ROLLBACK TO change");
      std::exchange(task, {}).refused(std::current_exception());
    }
    writing->Execute("RELEASE change");
  }

  // Leaves in `batch` what has to be tried again.
  void CommitBatch(std::vector<Task>& batch) {
    try {
      Writer writer(writing);
      writing->Execute("BEGIN IMMEDIATE");
      for (Task& task : batch) Apply(task, writer);
      writing->Execute("COMMIT");
    } catch (const std::exception& error) {
      RollBack("ROLLBACK");
      for (Task& task : batch) {
        if (task.refused) std::exchange(task, {}).refused(std::current_exception());
      }
      std::erase_if(batch, [](const Task& task) { return !task.change; });
      if (batch.empty()) return;
      const auto* known = dynamic_cast<const Error*>(&error);
      SetFault(Error(known != nullptr ? known->kind() : Error::kSystem, "the daemon cannot store anything: {}",
                     error.what()));
      return;
    }
    SetFault(std::nullopt);
    for (const Task& task : std::exchange(batch, {})) {
      if (task.committed) task.committed();
    }
  }

  void SetFault(std::optional<Error> now) {
    const std::lock_guard guard(mutex);
    if (now && !fault) spdlog::error("{}; it will keep trying", now->what());
    if (fault && !now) spdlog::info("the data folder takes writes again");
    fault = std::move(now);
  }

  void WriteLoop() {
    std::vector<Task> batch;
    for (bool last_round = false; !last_round;) {
      {
        std::unique_lock guard(mutex);
        if (batch.empty()) {
          wake.wait(guard, [&] { return stopping || !queue.empty(); });
          wake.wait_for(guard, kLongestDelay, [&] { return stopping || urgent; });
        } else {
          wake.wait_for(guard, kRetryPause, [&] { return stopping; });
        }
        std::ranges::move(std::exchange(queue, {}), std::back_inserter(batch));
        urgent = false;
        last_round = stopping;
      }
      if (!batch.empty()) CommitBatch(batch);
    }
  }

  void Enqueue(Task task, bool at_once = true) {
    {
      const std::lock_guard guard(mutex);
      queue.push_back(std::move(task));
      urgent = urgent || at_once;
    }
    wake.notify_one();
  }

  const Path folder;
  const Descriptor lock;
  const Path database;
  std::shared_ptr<Connection> writing;

  std::mutex mutex;
  std::condition_variable wake;
  std::vector<Task> queue;
  std::vector<std::unique_ptr<Connection>> idle_readers;
  std::optional<Error> fault;
  bool urgent = false;
  bool stopping = false;
  std::thread writer_thread;
};

Store::Store(const Path& folder) : impl_(std::make_unique<Impl>(folder)) {
  RemoveTree(ScratchFolder());
  MakePrivateFolder(ScratchFolder());
  MakePrivateFolder(PathOf(""));
  impl_->writer_thread = std::thread(&Impl::WriteLoop, impl_.get());
}

Store::~Store() {
  {
    const std::lock_guard guard(impl_->mutex);
    impl_->stopping = true;
  }
  impl_->wake.notify_one();
  impl_->writer_thread.join();
}

void Store::Write(Change change, std::function<void()> committed) {
  impl_->Enqueue({std::move(change), std::move(committed)});
}

void Store::WriteSoon(Change change) { impl_->Enqueue({std::move(change)}, false); }

void Store::Commit(const Change& change) {
  const auto outcome = std::make_shared<std::promise<void>>();
  std::future<void> settled = outcome->get_future();
  impl_->Enqueue({std::cref(change), [outcome] { outcome->set_value(); },
                  [outcome](std::exception_ptr error) { outcome->set_exception(std::move(error)); }});
  settled.get();
}

void Store::CheckHasRoom() const {
  CheckRoom(impl_->folder);
  CheckWritable();
}

void Store::CheckWritable() const {
  const std::lock_guard guard(impl_->mutex);
  if (impl_->fault) throw Error(*impl_->fault);
}

void Store::Checkpoint() const { Connection(impl_->database, true).RunScript("PRAGMA wal_checkpoint(PASSIVE)"); }

Reader Store::Read() const {
  std::unique_ptr<Connection> connection;
  if (const std::lock_guard guard(impl_->mutex); !impl_->idle_readers.empty()) {
    connection = std::move(impl_->idle_readers.back());
    impl_->idle_readers.pop_back();
  }
  if (!connection) connection = std::make_unique<Connection>(impl_->database, false);
  connection->Execute("BEGIN");
  return Reader({connection.release(), [impl = impl_.get()](Connection* used) {
                   std::unique_ptr<Connection> owned(used);
                   if (used->InTransaction()) used->Execute("COMMIT");
                   const std::lock_guard guard(impl->mutex);
                   if (impl->idle_readers.size() < kMostIdleReaders) impl->idle_readers.push_back(std::move(owned));
                 }});
}

const Path& Store::folder() const { return impl_->folder; }
Path Store::ScratchFolder() const { return impl_->folder / "scratch"; }
Path Store::PathOf(const std::string& name) const { return impl_->folder / kFilesFolder / name; }

std::string Store::KeepFile(const Path& file) {
  std::string name = Hex(RandomBytes(16));
  RenameDurably(file, PathOf(name));
  return name;
}

}  // namespace weft::store
