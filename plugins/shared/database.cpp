#include "plugins/shared/database.hpp"

#include "support/error.hpp"
#include "support/files.hpp"

namespace aorta {

Database::Database(const std::string& name, int flags) : handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK) fail("{}", sqlite3_errstr(status));
}

Database Database::open_read_only(const std::string& path) {
  std::string uri = "file:";
  for (const char c : absolute_path(path))
    uri += is_word_character(c) || c == '/' ? std::string(1, c) : text_of("%{:02X}", static_cast<unsigned char>(c));
  // Plain read-only mode may still create lock and journal files.
  return {uri + "?immutable=1", SQLITE_OPEN_READONLY | SQLITE_OPEN_URI};
}

Database Database::create(const std::string& path) {
  return {absolute_path(path), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
}

void Database::execute(const char* sql) {  // NOLINT(readability-make-member-function-const): it changes the database.
  if (sqlite3_exec(get(), sql, nullptr, nullptr, nullptr) != SQLITE_OK) fail("{}", sqlite3_errmsg(get()));
}

Statement::Statement(const Database& database, const std::string& sql, const Value::Array& parameters)
    : database_(database.get()), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  if (sqlite3_prepare_v2(database_, sql.c_str(), -1, &handle, nullptr) != SQLITE_OK)
    fail("{}", sqlite3_errmsg(database_));
  handle_.reset(handle);
  bind(parameters);
}

void Statement::bind(const Value::Array& parameters) {
  auto* statement = handle_.get();
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
  int index = 0;
  for (const auto& value : parameters) {
    ++index;
    if (value.is_text()) {
      sqlite3_bind_text64(statement, index, value.text().data(), value.text().size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    } else if (value.is_integer() || value.is_boolean()) {
      sqlite3_bind_int64(statement, index, value.boolean() ? 1 : value.integer());
    } else if (value.is_number()) {
      sqlite3_bind_double(statement, index, value.number());
    }
  }
}

bool Statement::next_row() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) fail("{}", sqlite3_errmsg(database_));
  return status == SQLITE_ROW;
}

std::string Statement::text(int column) const {
  const auto* text = sqlite3_column_text(handle_.get(), column);
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

}  // namespace aorta
