#pragma once

#include <functional>

#include "netem/os/event_loop.h"
#include "netem/real/address.h"

namespace netplay {

/// How one direction of a connection has ended: not yet, by an orderly close (FIN), or by a reset or other failure.
enum class Ending : std::uint8_t { kNone, kClose, kReset };

/// One end of a TCP connection, or a listener. `listen` and `connect` throw OutsideError if they cannot start.
class TcpSocket {
 public:
  struct Events {                         ///< The callbacks through which a connection reports to its owner.
    std::function<void(Bytes)> on_bytes;  ///< Receives the bytes that are read from the peer.
    /// The peer has closed its half, or the connection has broken. A reset may follow a close.
    std::function<void(Ending)> on_end;
    /// The socket has connected, or a write or a shutdown has completed.
    std::function<void()> on_progress;
  };
  using Acceptor = std::function<void(std::unique_ptr<TcpSocket> connection, const Address& from)>;

  /// Throws OutsideError unless `count` more sockets can be opened. When descriptors run out, libuv closes each new
  /// connection without reporting it.
  static void require_free_descriptors(EventLoop& loop, int count);

  explicit TcpSocket(EventLoop& loop);
  /// Resets a connection that has not been closed both ways.
  ~TcpSocket();

  void listen(const Address& local, Acceptor acceptor);  ///< Binds to `local`, and gives `acceptor` each connection.
  Address local_address() const;                         ///< The IP and port that this socket is bound to.
  /// Starts to connect. A failure is reported later, as `on_end(Ending::kReset)`.
  void connect(const Address& peer);
  bool is_connected() const { return is_connected_; }  ///< Whether it ever connected, even if it has ended since.
  /// The XOR of the connection's two port numbers, which is the same at both ends. 0 until it has opened.
  std::uint16_t port_xor() const { return port_xor_; }
  /// Acknowledges what has arrived at once, and turns off pacing. Call it after each read. Linux only.
  void avoid_kernel_timers() const;

  /// Starts or stops reading. While reading is stopped, TCP flow control slows the peer down.
  void set_reading(bool reads);
  void write(Bytes bytes);  ///< Queues a copy of the bytes to send, without blocking.
  /// How many bytes from `write` are still queued, because the operating system has not accepted them yet.
  std::size_t unwritten_bytes() const { return handle_->stream.write_queue_size; }
  /// Shuts down the sending direction, after all pending bytes are written.
  void close_half();
  bool has_closed_half() const { return has_closed_half_; }  ///< Whether `close_half` has finished.

  Events events;  ///< The callbacks, which the owner sets.

 private:
  /// Calls `work` with the TcpSocket that owns `stream`, unless that socket has been destroyed.
  static void with_socket(uv_stream_t* stream, const auto& work);
  void opened();            ///< Marks the socket as connected, turns off Nagle's algorithm, and limits its read buffer.
  void settle(int status);  ///< Reports a finished operation through `events`. A negative libuv status is an ending.

  EventLoop& loop_;
  Handle handle_;
  Acceptor acceptor_;          ///< Receives each accepted connection. Empty unless this is a listener.
  bool is_connected_ = false;  ///< Whether the connection ever opened. It stays true after the end.
  std::uint16_t port_xor_ = 0;
  bool is_reading_ = false;
  bool is_closing_half_ = false;  ///< Whether `close_half` was called early, and waits for the connection to open.
  bool has_closed_half_ = false;  ///< Whether the sending direction has been shut down.
  bool has_met_reset_ = false;    ///< Whether a connect or a write saw a reset, which the read will then report.
  Ending peers_ending_ = Ending::kNone;  ///< How the peer's direction has ended. kNone while it is open.
};

}  // namespace netplay
