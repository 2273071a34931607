import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

export interface Cable {
  url: string;
  /** From now on bytes vanish, and neither end is told. */
  cut: () => void;
  close: () => void;
}

/** A loopback proxy to a cell's URL, to cut one client off while the cell stays healthy. */
export async function layCable(target: string): Promise<Cable> {
  const { hostname, port } = new URL(target);
  const sockets: Socket[] = [];
  let isCut = false;
  const carry = (from: Socket, to: Socket): void => {
    sockets.push(from);
    from.on('data', (bytes) => isCut || to.write(bytes));
    from.on('error', () => to.destroy()).on('close', () => to.destroy());
  };
  const server = createServer((near) => {
    const far = connect(Number(port), hostname);
    carry(near, far);
    carry(far, near);
  });
  await once(server.listen(0, hostname), 'listening');
  return {
    url: `http://${hostname}:${(server.address() as AddressInfo).port}`,
    cut: () => void (isCut = true),
    close: () => {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
