package org.apache.zookeeper.server;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/** Lists one member's nodes straight from its data tree, so that the server does nothing for it. */
final class TreeReader {
    private DataTree tree;
    private long zxid;

    /** Returns the data of a tree event, or null if the server has applied nothing since the last call. */
    byte[] readIfChanged(ZooKeeperServer server) throws IOException {
        DataTree present = server.getZKDatabase().getDataTree();
        if (present == tree && present.lastProcessedZxid == zxid) {
            return null;
        }
        tree = present;
        zxid = present.lastProcessedZxid;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        Queue<String> parents = new ArrayDeque<>(List.of(""));
        while (!parents.isEmpty()) {
            String parent = parents.remove();
            for (String child : tree.getNode(parent).getChildren()) {
                String path = parent + "/" + child;
                if (!path.equals("/zookeeper")) {
                    write(out, path, tree.getNode(path));
                    parents.add(path);
                }
            }
        }
        return bytes.toByteArray();
    }

    private static void write(DataOutputStream out, String path, DataNode node) throws IOException {
        writeBuffer(out, path.getBytes(StandardCharsets.UTF_8));
        writeBuffer(out, node.data == null ? new byte[0] : node.data);
        // A container, or a node with a TTL, keeps its kind where an ephemeral one has its session.
        long owner = node.stat.getEphemeralOwner();
        out.writeLong(EphemeralType.get(owner) == EphemeralType.NORMAL ? owner : 0);
    }

    private static void writeBuffer(DataOutputStream out, byte[] buffer) throws IOException {
        out.writeInt(buffer.length);
        out.write(buffer);
    }
}
