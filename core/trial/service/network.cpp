#include "core/trial/service/network.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <deque>
#include <mutex>

namespace aorta {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;

int free_port() {
  constexpr std::size_t most_remembered = 1024;
  static std::mutex mutex;
  static std::deque<int> given;
  const std::lock_guard lock(mutex);
  asio::io_context context;
  int port = 0;
  do {
    port = Tcp::acceptor(context, {asio::ip::address_v4::loopback(), 0}).local_endpoint().port();
  } while (contains(given, port));
  if (given.size() == most_remembered) given.pop_front();
  return given.emplace_back(port);
}

Readiness ask_endpoint(const Endpoint& endpoint, int port) {
  constexpr std::chrono::seconds patience(5);
  const auto filled = [&](const std::string& text) {
    return replace_all(text, port_placeholder, std::to_string(port));
  };
  const auto address = text_of("{}:{}", endpoint.host, filled(endpoint.port));
  asio::io_context context;
  Tcp::socket socket(context);
  boost::system::error_code error;
  const auto keep_error = [&](boost::system::error_code code, const auto& /*result*/) { error = code; };
  const auto succeeds = [&] {
    error = asio::error::timed_out;
    context.restart();
    context.run_for(patience);
    return !error;
  };
  const auto addresses = Tcp::resolver(context).resolve(endpoint.host, filled(endpoint.port), error);
  if (!error) asio::async_connect(socket, addresses, keep_error);
  if (error || !succeeds()) return {false, false, text_of("nothing listens on {} ({})", address, error.message())};
  if (!endpoint.target) return {true, true};

  http::request<http::empty_body> request(http::verb::get, filled(*endpoint.target), 11);
  request.set(http::field::host, address);
  request.keep_alive(false);
  http::write(socket, request, error);
  boost::beast::flat_buffer buffer;
  http::response_parser<http::empty_body> parser;
  parser.skip(true);
  if (!error) http::async_read_header(socket, buffer, parser, keep_error);
  const auto url = text_of("http://{}{}", address, filled(*endpoint.target));
  if (error || !succeeds()) return {true, false, text_of("{} gives no answer ({})", url, error.message())};
  const auto status = parser.get().result_int();
  // Closing with the body unread resets the connection, and some servers then log a traceback, which fails the trial.
  constexpr std::size_t most_body_bytes = 16U << 20U;
  std::string body;
  asio::async_read(socket, asio::dynamic_buffer(body, most_body_bytes), keep_error);
  context.restart();
  context.run_for(std::chrono::seconds(1));
  return {true, status / 100 == 2, text_of("{} answers with status {}", url, status)};
}

}  // namespace aorta
