#pragma once

#include <functional>

#include "netem/os/connection_key.h"
#include "netem/os/event_loop.h"
#include "netem/real/address.h"

namespace netplay {

/// How one direction of a connection has ended: not yet, by an orderly close (FIN), or by a reset or other failure.
enum class Ending : std::uint8_t { kNone, kClose, kReset };

/// One end of a TCP connection. The constructor and `connect` throw OutsideError if the system refuses them.
class TcpSocket {
 public:
  struct Events {                         ///< The callbacks through which a connection reports to its owner.
    std::function<void(Bytes)> on_bytes;  ///< Receives the bytes that are read from the peer.
    /// The peer has closed its half, or the connection has broken. A reset may follow a close.
    std::function<void(Ending)> on_end;
    /// The socket has connected, or a write or a shutdown has completed.
    std::function<void()> on_progress;
  };

  /// Throws OutsideError unless `count` more sockets can be opened. When descriptors run out, libuv closes each new
  /// connection without reporting it.
  static void require_free_descriptors(EventLoop& loop, int count);

  /// Opens a socket that will connect from `local`. With `shares_port`, a listener may have the same address.
  TcpSocket(EventLoop& loop, const Address& local, bool shares_port = false);
  /// Resets a connection that has not been closed both ways, including that of a client which waits for `answer`.
  ~TcpSocket();

  /// Starts to connect. A failure is reported later, as `on_end(Ending::kReset)`.
  void connect(const Address& peer);
  /// Lets the client's `connect` return, if a TcpListener has kept it waiting. Returns false if the client has given
  /// up.
  bool answer();
  bool is_connected() const { return is_connected_; }  ///< Whether it ever connected, even if it has ended since.
  ConnectionKey key() const { return key_; }           ///< It is 0 until the connection has opened.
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
  friend class TcpListener;

  explicit TcpSocket(EventLoop& loop);  ///< For a connection that is about to be accepted, or for a listener.
  Address local_address() const;
  Address peer_address() const;
  int start_connecting(const Address& peer);  ///< Returns libuv's status.
  /// Calls `work` with the TcpSocket that owns `stream`, unless that socket has been destroyed.
  static void with_socket(uv_stream_t* stream, const auto& work);
  void opened();            ///< Marks the socket as connected, turns off Nagle's algorithm, and limits its read buffer.
  void settle(int status);  ///< Reports a finished operation through `events`. A negative libuv status is an ending.

  EventLoop& loop_;
  Handle handle_;
  /// The client that waits for `answer`, or null. The TcpListener watches this, to know which calls it has passed on.
  std::shared_ptr<const Address> caller_;
  bool is_connecting_ = false;  ///< Whether `connect` has been called.
  bool is_connected_ = false;   ///< Whether the connection ever opened. It stays true after the end.
  ConnectionKey key_ = 0;
  bool is_reading_ = false;
  bool is_closing_half_ = false;  ///< Whether `close_half` was called early, and waits for the connection to open.
  bool has_closed_half_ = false;  ///< Whether the sending direction has been shut down.
  bool has_met_reset_ = false;    ///< Whether a connect or a write saw a reset, which the read will then report.
  Ending peers_ending_ = Ending::kNone;  ///< How the peer's direction has ended. kNone while it is open.
};

}  // namespace netplay
