import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.*;
import java.security.MessageDigest;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** The library methods that the VM replaces, on sizes and offsets round every edge. */
public class HeavyIntrinsics {
    static final Random RANDOM = new Random(7);

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static ByteBuffer direct(byte[] bytes) { return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip(); }

    static void mismatches() {
        long hash = 0;
        for (int count = 1; count < 70; count++) {
            for (int odd = 0; odd <= count; odd++) {
                byte[] left = bytes(count), right = left.clone();
                if (odd < count) right[odd]++;
                hash = hash * 31 + Arrays.mismatch(left, right) + direct(left).position(1).mismatch(ByteBuffer.wrap(right).position(1));
                hash = hash * 31 + direct(left).compareTo(direct(right)) + direct(left).asIntBuffer().mismatch(direct(right).asIntBuffer());
            }
        }
        System.out.println("mismatches " + hash);
    }

    /** Texts with one character that is too wide for ASCII, or for Latin-1. */
    static void texts() {
        long hash = 0;
        for (int count = 1; count < 40; count++) {
            for (int odd = 0; odd < count; odd++) {
                char[] chars = "abcdefghij".repeat(4).substring(0, count).toCharArray();
                chars[odd] = "\u007f\u0080\u00ff\u0100\u8061".charAt((count + odd) % 5);
                String text = new String(chars);
                hash = hash * 31 + text.hashCode() + new StringBuilder("x").append(chars).insert(1, chars).toString().hashCode();
                hash = hash * 31 + ("\u03bb" + text).compareTo("\u03bb" + "abcdefghij".repeat(2));
                for (Charset charset : List.of(StandardCharsets.US_ASCII, StandardCharsets.ISO_8859_1, StandardCharsets.UTF_8)) {
                    CharBuffer source = CharBuffer.wrap(chars);
                    ByteBuffer target = ByteBuffer.allocate(35);
                    hash = hash * 31 + charset.newEncoder().encode(source, target, true).toString().hashCode();
                    hash = hash * 31 + source.position() + Arrays.hashCode(target.array());
                }
            }
        }
        System.out.println("texts " + hash);
    }

    static void numbers() {
        long hash = 0;
        for (int bits : new int[] {1, 31, 32, 33, 64, 65, 96, 127, 128, 500, 1024, 2500, 4100}) {
            BigInteger ones = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
            for (BigInteger a : List.of(ones, new BigInteger(bits, RANDOM), new BigInteger(2 * bits + 17, RANDOM))) {
                BigInteger modulus = new BigInteger(bits, RANDOM).setBit(0), exponent = new BigInteger(70, RANDOM);
                for (BigInteger result : List.of(a.multiply(ones), a.pow(2), a.pow(5), a.modPow(exponent, modulus), a.modPow(exponent, ones))) {
                    hash = hash * 31 + result.hashCode();
                }
            }
        }
        System.out.println("numbers " + hash);
    }

    static void digests() throws Exception {
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            for (int count = 0; count < 300; count += 7) digest.update(bytes(count + 3), 3, count);
            System.out.println(name + " " + HexFormat.of().formatHex(digest.digest()));
        }
        for (Checksum checksum : List.of(new CRC32(), new CRC32C())) {
            for (int count = 0; count < 300; count += 7) checksum.update(bytes(count + 3), 3, count);
            for (int count = 0; count < 300; count += 7) checksum.update(direct(bytes(count + 3)).position(3));
            System.out.println(checksum.getValue());
        }
    }

    static void base64() {
        Base64.Encoder[] encoders = {Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder()};
        Base64.Decoder[] decoders = {Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()};
        long hash = 0;
        for (int count = 0; count < 200; count++) {
            byte[] text = encoders[count % 3].encode(bytes(count));
            if (count % 5 == 4) text[RANDOM.nextInt(text.length)] = (byte) "=*\n\u00e9".charAt(count % 4);
            hash = hash * 31 + Arrays.hashCode(text);
            for (Base64.Decoder decoder : decoders) {
                try {
                    hash = hash * 31 + Arrays.hashCode(decoder.decode(text));
                } catch (IllegalArgumentException e) {
                    hash = hash * 31 + e.getMessage().hashCode();
                }
            }
        }
        System.out.println("base64 " + hash);
        byte[] large = bytes(100_003);
        for (Base64.Encoder encoder : List.of(encoders[0], Base64.getMimeEncoder(76, new byte[] {' '}))) {
            System.out.println("long text " + Arrays.equals(large, decoders[2].decode(encoder.encode(large))));
        }
    }

    static void ciphers() throws Exception {
        for (String mode : List.of("CBC/PKCS5Padding", "CTR/NoPadding", "GCM/NoPadding")) {
            for (int keyBytes : new int[] {16, 24, 32}) {
                var key = new SecretKeySpec(bytes(keyBytes), "AES");
                var start = mode.startsWith("GCM") ? new GCMParameterSpec(128, bytes(12)) : new IvParameterSpec(bytes(16));
                Cipher cipher = Cipher.getInstance("AES/" + mode);
                byte[] plain = bytes(37 * keyBytes + 5);
                cipher.init(Cipher.ENCRYPT_MODE, key, start);
                byte[] secret = cipher.doFinal(plain);
                cipher.init(Cipher.DECRYPT_MODE, key, start);
                System.out.println(mode + " " + Arrays.hashCode(secret) + " " + Arrays.equals(plain, cipher.doFinal(secret)));
            }
        }
    }

    /** In place and in pieces of every length, with a counter that wraps round. */
    static void counterMode() throws Exception {
        byte[] start = new byte[16], text = bytes(50_000);
        Arrays.fill(start, 0, 15, (byte) -1);
        Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(16), "AES"), new IvParameterSpec(start));
        for (int length = 0, at = 3; length < 300; at += length++) cipher.update(text, at, length, text, at + length % 3 - 1);
        System.out.println("counter mode " + Arrays.hashCode(text));
    }

    static void hashes() {
        long hash = 0;
        for (int length = 0; length < 140; length++) {
            ByteBuffer source = ByteBuffer.wrap(bytes(4 * length));
            int[] ints = new int[length];
            short[] shorts = new short[length];
            char[] chars = new char[length];
            source.asIntBuffer().get(ints);
            source.asShortBuffer().get(shorts);
            source.asCharBuffer().get(chars);
            String latin1 = new String(source.array(), 0, length, StandardCharsets.ISO_8859_1);
            for (int part : new int[] {Arrays.hashCode(ints), Arrays.hashCode(shorts), Arrays.hashCode(chars),
                    Arrays.hashCode(bytes(length)), latin1.hashCode(), new String(chars).hashCode()}) {
                hash = hash * 1009 + part;
            }
        }
        System.out.println("hashes " + hash);
    }

    public static void main(String[] args) throws Exception {
        mismatches();
        texts();
        numbers();
        digests();
        base64();
        ciphers();
        counterMode();
        hashes();
    }
}
