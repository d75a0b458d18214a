// A seccomp program in classic BPF, as bubblewrap's `--seccomp` takes it. The kernel's
// `seccomp_data` has the call's number at byte 0, the architecture at 4, and arguments from 16.

const PLATFORMS: Partial<Record<NodeJS.Architecture, { id: number; socket: number; socketpair: number }>> = {
  x64: { id: 0xc000003e, socket: 41, socketpair: 53 },
  arm64: { id: 0xc00000b7, socket: 198, socketpair: 199 },
};
const IO_URING_SETUP = 425;
const FIRST_X32_CALL = 0x40000000;
const AF_UNIX = 1;
const SOCK_STREAM = 1;
const SOCK_SEQPACKET = 5;
const EAFNOSUPPORT = 97;

const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];

type Target = "allow" | "refuse" | "pair" | "next";
type Instruction = [code: number, operand: number, ifSo?: Target, ifNot?: Target];

/**
 * Lets a process make no socket that can reach one by its name, whenever and wherever that appears.
 * Connected pairs stay, since programs talk to their children through them.
 */
export function socketFilter(): Buffer | undefined {
  const platform = PLATFORMS[process.arch];
  if (!platform) return undefined;
  const ofSocket: Instruction[] = [
    [LOAD, 4],
    [IF_EQUAL, platform.id, "next", "refuse"],
    [LOAD, 0],
    [IF_AT_LEAST, FIRST_X32_CALL, "refuse"],
    [IF_EQUAL, IO_URING_SETUP, "refuse"],
    [IF_EQUAL, platform.socketpair, "pair"],
    [IF_EQUAL, platform.socket, "next", "allow"],
    [LOAD, 16],
    [IF_EQUAL, AF_UNIX, "refuse", "allow"],
  ];
  // One of a pair of datagram sockets can still send to a name.
  const ofPair: Instruction[] = [
    [LOAD, 24],
    [AND, 0xf],
    [IF_EQUAL, SOCK_STREAM, "allow"],
    [IF_EQUAL, SOCK_SEQPACKET, "allow", "refuse"],
  ];
  const program: Instruction[] = [
    ...ofSocket,
    ...ofPair,
    [RETURN, 0x7fff0000],
    [RETURN, 0x50000 + EAFNOSUPPORT],
  ];
  const places = { pair: ofSocket.length, allow: program.length - 2, refuse: program.length - 1 };
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, operand, ifSo = "next", ifNot = "next"]] of program.entries()) {
    const jump = (target: Target): number => (target === "next" ? 0 : places[target] - index - 1);
    bytes.writeUInt16LE(code, index * 8);
    bytes.set([jump(ifSo), jump(ifNot)], index * 8 + 2);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}
