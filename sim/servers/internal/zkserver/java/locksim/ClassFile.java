package locksim;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.function.IntConsumer;

/**
 * A class file (JVMS chapter 4) that can gain constants and have bytes overwritten. No code moves,
 * so nothing else in the file needs to change. Positions are offsets into the original file.
 */
final class ClassFile {
    static final int CLASS = 7, METHOD = 10;
    static final int INVOKEVIRTUAL = 182, INVOKESTATIC = 184, NEW = 187;
    private static final int TEXT = 1, LONG = 5, DOUBLE = 6, NAME_AND_TYPE = 12;
    private static final int TABLESWITCH = 170, LOOKUPSWITCH = 171, WIDE = 196, IINC = 132;

    /** The bytes that follow each tag of the constant pool, but for text. */
    private static final int[] CONSTANT_SIZES = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    /** The length of each instruction, 32 opcodes to a line; 0 where it varies. */
    private static final String INSTRUCTION_SIZES = ""
        + "11111111111111112323322222111111"
        + "11111111111111111111112222211111"
        + "11111111111111111111111111111111"
        + "11111111111111111111111111111111"
        + "11113111111111111111111113333333"
        + "33333333320011111133333335532311"
        + "3311043355";

    private final ByteBuffer bytes;
    private final int[] constants;
    private final int poolEnd;
    private final ByteArrayOutputStream added = new ByteArrayOutputStream();
    private int count;

    ClassFile(byte[] file) {
        bytes = ByteBuffer.wrap(file);
        count = u2(8);
        constants = new int[count];
        int at = 10;
        for (int i = 1; i < count; i++) {
            constants[i] = at;
            int tag = u1(at);
            at += tag == TEXT ? 3 + u2(at + 1) : 1 + CONSTANT_SIZES[tag];
            if (tag == LONG || tag == DOUBLE) {
                i++;
            }
        }
        poolEnd = at;
    }

    int u1(int at) { return bytes.get(at) & 0xff; }
    int u2(int at) { return bytes.getChar(at); }
    void setU1(int at, int value) { bytes.put(at, (byte) value); }
    void setU2(int at, int value) { bytes.putChar(at, (char) value); }

    int constantCount() { return constants.length; }
    boolean is(int index, int tag) { return constants[index] != 0 && u1(constants[index]) == tag; }

    /** Returns the position of the first or second index that a constant holds. */
    int field(int index, int which) { return constants[index] + 1 + 2 * which; }

    /** Returns the position of the superclass's index. */
    int superclass() { return poolEnd + 4; }

    String text(int index) {
        return new String(bytes.array(), constants[index] + 3, u2(constants[index] + 1), StandardCharsets.UTF_8);
    }

    String className(int index) { return text(u2(field(index, 0))); }

    int addClass(String name) throws IOException { return add(CLASS, addText(name)); }
    int addNameAndType(String name, String type) throws IOException { return add(NAME_AND_TYPE, addText(name), addText(type)); }

    private int addText(String text) throws IOException {
        added.write(TEXT);
        new DataOutputStream(added).writeUTF(text);
        return count++;
    }

    private int add(int tag, int... indexes) throws IOException {
        added.write(tag);
        for (int index : indexes) {
            new DataOutputStream(added).writeShort(index);
        }
        return count++;
    }

    /** Calls visit with the position of every instruction of every method. */
    void forEachInstruction(IntConsumer visit) {
        int at = poolEnd + 8 + 2 * u2(poolEnd + 6);
        for (int table = 0; table < 2; table++) { // the fields, then the methods
            int members = u2(at);
            for (at += 2; members > 0; members--) {
                int attributes = u2(at + 6);
                for (at += 8; attributes > 0; attributes--, at += 6 + bytes.getInt(at + 2)) {
                    if (text(u2(at)).equals("Code")) {
                        walk(at + 14, bytes.getInt(at + 10), visit);
                    }
                }
            }
        }
    }

    private void walk(int code, int length, IntConsumer visit) {
        for (int at = code; at < code + length; at = after(code, at)) {
            visit.accept(at);
        }
    }

    private int after(int code, int at) {
        int aligned = code + ((at - code + 4) & ~3);
        switch (u1(at)) {
            case TABLESWITCH: return aligned + 12 + 4 * (bytes.getInt(aligned + 8) - bytes.getInt(aligned + 4) + 1);
            case LOOKUPSWITCH: return aligned + 8 + 8 * bytes.getInt(aligned + 4);
            case WIDE: return at + (u1(at + 1) == IINC ? 6 : 4);
            default: return at + INSTRUCTION_SIZES.charAt(u1(at)) - '0';
        }
    }

    byte[] toBytes() {
        setU2(8, count);
        return ByteBuffer.allocate(bytes.limit() + added.size())
            .put(bytes.array(), 0, poolEnd)
            .put(added.toByteArray())
            .put(bytes.array(), poolEnd, bytes.limit() - poolEnd)
            .array();
    }
}
