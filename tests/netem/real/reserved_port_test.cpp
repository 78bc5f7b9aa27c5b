#include "netem/real/reserved_port.h"

#include <gtest/gtest.h>

#include "netem/base/error.h"

namespace netplay {
namespace {

TEST(ReservedPorts, OnlyTheProgramCanTakeOne) {
  EventLoop loop;
  const ReservedPort reserved(loop, {});
  EXPECT_THROW(ReservedPort(loop, {}, [&] { return reserved.number(); }), OutsideError);
  UdpSocket server(loop, [](Bytes /*datagram*/, const Address& /*from*/) {});
  server.listen(Address::parse(std::to_string(reserved.number())));
  EXPECT_EQ(server.local_address().ip_port().port, reserved.number());
}

TEST(ReservedPorts, OneThatIsTakenIsPassedOver) {
  EventLoop loop;
  const ReservedPort first(loop, {});
  const std::uint16_t released = ReservedPort(loop, {}).number();
  int tries = 0;
  EXPECT_EQ(ReservedPort(loop, {}, [&] { return tries++ == 0 ? first.number() : released; }).number(), released);
}

}  // namespace
}  // namespace netplay
