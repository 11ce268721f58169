// Cuts events into lines: those of the source for a fetch, and otherwise those of the responder's memory.
#include "model/device/device.hpp"

namespace verbcheck::model {

Event Device::first_line(const Event& event) const {
  if (event.bytes.empty()) return event;
  const Request& request = qps_[event.owner].requests[event.item];
  Event line = event;
  const auto end_with_line = [&](ByteCount address, Span part) {
    line.bytes.end = std::min({line.bytes.end, part.end, part.begin + rest_of_line(address)});
  };
  if (event.kind == EventKind::fetch) {
    for_each_local(request.work.local, event.bytes, [&](const Segment& source, ByteCount offset, Span part) {
      end_with_line(source.at.offset + offset, part);
      return false;
    });
  } else {
    for_each_target(request, event.bytes, [&](const Target&, const Extent& extent, Span part) {
      end_with_line(extent.span.begin, part);
    });
  }
  return line;
}

void Device::list_lines(const Event& event, std::vector<Event>& lines) const {
  if (event.bytes.empty()) return lines.push_back(event);
  for (Event rest = event; !rest.bytes.empty();) {
    const Event line = first_line(rest);
    if (allows(line)) lines.push_back(line);
    rest.bytes.begin = line.bytes.end;
  }
}

}  // namespace verbcheck::model
