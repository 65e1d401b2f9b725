#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "support/value.hpp"

// RAII over SQLite, for one thread at a time. Failures throw Error with SQLite's reason.
namespace aorta {

class Database {
 public:
  // Never changes the file, and leaves no journal beside it.
  static Database open_read_only(const std::string& path);
  static Database create(const std::string& path);

  void execute(const char* sql);

  sqlite3* get() const { return handle_.get(); }

 private:
  Database(const std::string& name, int flags);
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
 public:
  Statement(const Database& database, const std::string& sql, const Value::Array& parameters = {});

  // Starts over with these parameters.
  void bind(const Value::Array& parameters);
  bool next_row();

  double number(int column) const { return sqlite3_column_double(handle_.get(), column); }
  std::int64_t integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }
  std::string text(int column) const;

 private:
  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

}  // namespace aorta
