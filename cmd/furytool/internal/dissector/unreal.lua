-- A Wireshark dissector for Unreal Engine 1-3 packets, written by `furytool dissector`.
--
-- Copy it into Wireshark's personal Lua plug-in folder (Help > About > Folders), or
-- run: tshark -X lua_script:unreal.lua. For another port, use Decode As > UNREAL.
--
-- Bits are read with arithmetic alone, since Lua 5.1, 5.2 and 5.4 share no bit operators.
{{define "extra"}}{ bits = {{.Bits}}, after = {{lua .After.String}} }{{end -}}
{{define "layout" -}}
{ prefix = {{.PrefixBytes}}, ids = {{.PacketIDs}}, channels = {{.Channels}}, sequences = {{.Sequences}}, types = {{.ChannelTypes}}, max_packet = {{.MaxPacket}}, strings = {{lua .Strings.String}},
  bunch_extra = {{template "extra" .BunchExtra}}, ack_extra = {{template "extra" .AckExtra}} }
{{- end}}
local profile = {{lua .Name}}
local ports = { {{range .Ports}}{{.}}, {{end}}}
local client_layout = {{template "layout" .Client.Layout}}
local server_layout = {{template "layout" .Server.Layout}}
local binary = {{.Codec.Binary}}
local messages = {
{{- range .Codec.Tables}}
  [{{.ID}}] = { name = {{lua .Name}}, partial = {{.Partial}}, fields = { {{range .Fields}}{ {{lua .Name}}, {{lua .Type}} }, {{end}}} },
{{- end}}
}

-- The first plug-in to be loaded is "unreal". Wireshark refuses a name twice, so others add their profile's.
local protocol, title = "unreal", "Unreal Engine packet"
local function taken(name)
  local ok, dissector = pcall(Dissector.get, name)
  return ok and dissector ~= nil
end
if taken(protocol) then protocol, title = {{lua .Protocol}}, title .. " of " .. {{lua .Protocol}} end
while taken(protocol) do protocol, title = protocol .. "_", title .. "_" end
local unreal = Proto(protocol, title)
local type_names = { "control", "actor", "file", "voice" }
local f = {
  prefix = ProtoField.bytes(protocol .. ".prefix", "Prefix"),
  id = ProtoField.uint32(protocol .. ".id", "Packet id"),
  ack = ProtoField.uint32(protocol .. ".ack", "Ack"),
  bunch = ProtoField.none(protocol .. ".bunch", "Bunch"),
  open = ProtoField.bool(protocol .. ".open", "Open"),
  close = ProtoField.bool(protocol .. ".close", "Close"),
  reliable = ProtoField.bool(protocol .. ".reliable", "Reliable"),
  channel = ProtoField.uint32(protocol .. ".channel", "Channel"),
  seq = ProtoField.uint32(protocol .. ".seq", "Sequence"),
  type = ProtoField.uint32(protocol .. ".type", "Channel type", base.DEC, type_names),
  bits = ProtoField.uint32(protocol .. ".bits", "Payload bits"),
  data = ProtoField.string(protocol .. ".data", "Payload"),
  message = ProtoField.string(protocol .. ".message", "Message"),
  name = ProtoField.string(protocol .. ".name", "Message name"),
  extra = ProtoField.uint32(protocol .. ".extra", "Unknown bits"),
  cut = ProtoField.none(protocol .. ".cut", "Cut by the capture's snap length"),
  unread = ProtoField.uint32(protocol .. ".unread_bits", "Bits not understood"),
}
unreal.fields = f
local malformed = ProtoExpert.new(protocol .. ".malformed", "Malformed packet", expert.group.MALFORMED, expert.severity.ERROR)
unreal.experts = { malformed }

local weight = { [0] = 1 }
for i = 1, 32 do weight[i] = weight[i - 1] * 2 end

-- A reader is { bytes, pos, stop }. After a read past stop it has failed, and yields zeros.
local function bits(r, n)
  if r.failed or r.pos + n > r.stop then
    r.failed = true
    return 0
  end
  local value = 0
  for i = 0, n - 1 do
    local at = r.pos + i
    value = value + math.floor(r.bytes:byte(math.floor(at / 8) + 1) / weight[at % 8]) % 2 * weight[i]
  end
  r.pos = r.pos + n
  return value
end

-- The width of a bounded integer depends on its value.
local function bounded(r, bound)
  local value, i = 0, 0
  while value + weight[i] < bound do
    value = value + bits(r, 1) * weight[i]
    i = i + 1
  end
  return value
end

local function signed(value, width)
  if value >= weight[width - 1] then return value - weight[width] end
  return value
end

-- What is not printable ASCII is shown as an escape, so that packet text stays text.
local function character(unit)
  if unit >= 32 and unit < 127 then return string.char(unit) end
  return string.format(unit < 128 and "\\x%02x" or "\\u%04x", unit)
end

local function read_count(r, form)
  if form == "int32" then return signed(bits(r, 32), 32) end
  local count, more, negative = bits(r, 6), bits(r, 1), bits(r, 1)
  for shift = 6, 27, 7 do
    if more == 1 then
      count = count + bits(r, 7) * weight[shift]
      more = bits(r, 1)
    end
  end
  r.failed = r.failed or more == 1
  return negative == 1 and -count or count
end

local function read_string(r, form)
  local count = read_count(r, form)
  local width, length = count < 0 and 16 or 8, math.abs(count)
  if r.failed or r.pos + length * width > r.stop then
    r.failed = true
    return ""
  end
  local parts = {}
  for i = 1, length - 1 do parts[i] = character(bits(r, width)) end
  if length > 0 and bits(r, width) ~= 0 then r.failed = true end
  return table.concat(parts)
end

local function hex(r, count, width)
  local parts = {}
  for i = 1, count do parts[i] = string.format("%02x", bits(r, math.min(width, r.stop - r.pos))) end
  return table.concat(parts)
end

local function read_field(r, kind, form)
  if kind == "string" then
    local text = read_string(r, form)
    return text:find(" ", 1, true) and '"' .. text .. '"' or text
  elseif kind == "guid" then
    local words = {}
    for i = 1, 4 do
      local low = bits(r, 16)
      words[i] = string.format("%04X%04X", bits(r, 16), low)
    end
    return table.concat(words)
  end
  local width, is_signed = tonumber(kind:sub(2)), kind:sub(1, 1) == "i"
  if width == 64 then
    local low = bits(r, 32)
    local value = UInt64.new(low, bits(r, 32))
    return tostring(is_signed and Int64.new(value) or value)
  end
  local value = bits(r, width)
  return string.format("%.0f", is_signed and signed(value, width) or value)
end

-- Returns a message's name and line, and whether what follows it can be read.
local function read_message(r, form)
  if not binary then
    local line = read_string(r, form)
    return line:match("^ *([^ ]*)"), line, true
  end
  local known = messages[bits(r, 8)]
  if not known then
    r.failed = true
    return
  end
  local parts = { known.name }
  for _, field in ipairs(known.fields) do
    parts[#parts + 1] = field[1] .. "=" .. read_field(r, field[2], form)
  end
  return known.name, table.concat(parts, " "), not known.partial
end

-- Wireshark highlights whole bytes.
local function range(tvb, from, to)
  local first = math.floor(from / 8)
  return tvb(first, math.max(0, math.min(tvb:len(), math.ceil(to / 8)) - first))
end

local function dissect_messages(tvb, tree, r, layout, info)
  local more = true
  while more and r.pos < r.stop do
    local start, name, line = r.pos
    name, line, more = read_message(r, layout.strings)
    if r.failed then
      r.pos = start
      break
    end
    tree:add(f.message, range(tvb, start, r.pos), line):add(f.name, range(tvb, start, r.pos), name)
    info[#info + 1] = line
  end
  if r.pos < r.stop then tree:add(f.unread, range(tvb, r.pos, r.stop), r.stop - r.pos) end
end

-- Reads a bunch after its is-ack bit. The header is a list of { field, value, from, to }.
local function read_bunch(r, layout)
  local b = { header = {} }
  local function read(name, bound)
    local from = r.pos
    b[name] = bounded(r, bound)
    b.header[#b.header + 1] = { f[name], b[name], from, r.pos }
  end
  local function extra(after)
    if layout.bunch_extra.bits > 0 and layout.bunch_extra.after == after then read("extra", weight[layout.bunch_extra.bits]) end
  end
  if bits(r, 1) == 1 then
    read("open", 2)
    read("close", 2)
  end
  extra("close")
  read("reliable", 2)
  extra("reliable")
  read("channel", layout.channels)
  extra("channel")
  if b.reliable == 1 then read("seq", layout.sequences) end
  if b.reliable == 1 or b.open == 1 then read("type", layout.types) end
  extra("type")
  read("bits", layout.max_packet * 8)
  b.start = r.pos
  r.failed = r.failed or r.pos + b.bits > r.stop
  r.pos = r.pos + b.bits
  return b
end

local function dissect_bunch(tvb, tree, bytes, b, from, layout, info)
  local stop = b.start + b.bits
  local title = string.format("ch %.0f", b.channel) .. (b.seq and string.format(" seq %.0f", b.seq) or "")
    .. (b.open == 1 and " open" or "") .. (b.close == 1 and " close" or "")
  local node = tree:add(f.bunch, range(tvb, from, stop)):append_text(": " .. title)
  for _, h in ipairs(b.header) do
    local value = h[2]
    if h[1] == f.open or h[1] == f.close or h[1] == f.reliable then value = value == 1 end
    node:add(h[1], range(tvb, h[3], h[4]), value)
  end
  if b.bits > 0 then
    node:add(f.data, range(tvb, b.start, stop), hex({ bytes = bytes, pos = b.start, stop = stop }, math.ceil(b.bits / 8), 8))
  end
  if b.type == 1 or not b.type and b.channel == 0 then
    info[#info + 1] = "[" .. title .. "]"
    dissect_messages(tvb, node, { bytes = bytes, pos = b.start, stop = stop }, layout, info)
  else
    info[#info + 1] = string.format("[%s, %.0f bits]", title, b.bits)
  end
end

function unreal.dissector(tvb, pinfo, root)
  local size = tvb:len()
  -- The port that this dissector was chosen by is the server's.
  local layout = pinfo.src_port == pinfo.match_uint and pinfo.dst_port ~= pinfo.src_port and server_layout or client_layout
  local tree = root:add(unreal, tvb()):append_text(" (" .. profile .. ")")
  local bytes = size > 0 and tvb:raw(0, size) or ""
  local last, stop = size > 0 and bytes:byte(size) or 0, 8 * size
  local cut = tvb:reported_len() > size -- and so has no end marker
  if last > 0 and not cut then
    stop = stop - 1
    while last < weight[stop % 8] do stop = stop - 1 end
  end

  local r = { bytes = bytes, pos = 8 * layout.prefix, stop = stop }
  local info, at = {}, r.pos
  local id = bounded(r, layout.ids)
  if not r.failed then
    if layout.prefix > 0 then tree:add(f.prefix, tvb(0, layout.prefix)) end
    tree:add(f.id, range(tvb, at, r.pos), id)
    info[1] = string.format("id %.0f", id)
  end
  r.failed = r.failed or last == 0 and not cut
  local bunches = 0
  while not r.failed and r.pos < r.stop do
    at = r.pos
    if bits(r, 1) == 1 then
      local width, first = layout.ack_extra.bits, layout.ack_extra.after == "is_ack"
      local extra = first and bits(r, width)
      local ack = bounded(r, layout.ids)
      extra = extra or bits(r, width)
      if r.failed then break end
      if width > 0 then tree:add(f.extra, range(tvb, at, r.pos), extra) end
      tree:add(f.ack, range(tvb, at, r.pos), ack)
      info[#info + 1] = string.format("ack %.0f", ack)
    else
      local b = read_bunch(r, layout)
      if r.failed then break end
      bunches = bunches + 1
      dissect_bunch(tvb, tree, bytes, b, at, layout, info)
    end
  end
  if cut then
    tree:add(f.cut, range(tvb, at, 8 * size))
    info[#info + 1] = "[cut]"
  elseif r.failed then
    tree:add_proto_expert_info(malformed, string.format("Malformed from bit %.0f", at))
    info[#info + 1] = "[malformed]"
  elseif bunches == 0 then
    info[#info + 1] = "keep-alive"
  end
  pinfo.cols.protocol:set("UNREAL")
  pinfo.cols.info:set(table.concat(info, " "))
  return size
end

for _, port in ipairs(ports) do DissectorTable.get("udp.port"):add(port, unreal) end
