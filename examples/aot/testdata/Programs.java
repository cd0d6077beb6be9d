/** Programs in the subset that aot compiles. Each is from int to long. */
final class Programs {
    static long sieve(int n) {
        boolean[] composite = new boolean[n];
        long sum = 0;
        for (int i = 2; i < composite.length; i++) {
            if (composite[i]) continue;
            sum += i;
            for (int j = i + i; j < composite.length; j += i) composite[j] = true;
        }
        return sum;
    }

    static long sort(int n) {
        int[] a = new int[n];
        byte[] low = new byte[n];
        for (int i = 0; i < a.length; i++) a[i] = (i + n) * 1103515245 >>> 7;
        for (int i = 1; i < a.length; i++) {
            for (int j = i; j > 0 && a[j - 1] > a[j]; j--) {
                int t = a[j];
                a[j] = a[j - 1];
                a[j - 1] = t;
            }
        }
        long hash = a[0];
        for (int i = 0; i < a.length; i++) {
            low[i] = (byte) a[i];
            hash = hash * 31 + a[i] + low[i] + (char) a[i] + (short) a[i];
        }
        return hash;
    }

    static class Link {
        Node next;
    }

    static final class Node extends Link {
        final int key;
        long weight;
        volatile long visits;

        Node(int key, Node next) {
            this.key = key;
            this.next = next;
        }
    }

    static long list(int n) {
        Node head = null;
        for (int i = 0; i < n; i++) head = new Node(i * i, head);
        for (Node p = head; p != null; p = p.next) {
            p.weight = p.key * 3L + p.key;
            p.visits = p.weight;
            if (p.next != null) p.next.visits += p.next.key + p.weight;
        }
        return head.weight + head.next.weight + head.next.visits;
    }

    static long counter(int n) {
        Node own = new Node(n, null);
        for (int i = 0; i < n % 100; i++) own.visits += own.key + i;
        return own.visits;
    }

    static long gcd(long a, long b) {
        return b == 0 ? a : gcd(b, a % b);
    }

    static long arithmetic(int n) {
        long wide = (long) n << 32;
        int divisor = n >> 31 | n & 7;
        long sum = n / divisor + n % divisor + wide / divisor + wide % divisor + n / 10 + n % 10;
        long a = 1, b = -n;
        for (int i = 0; i < 70; i++) {
            switch (i % 5) {
                case 0: sum ^= wide >>> i; break;
                case 1: sum += ~n << i; break;
                case 3: sum -= sum < wide ? sum >> i : -sum; break;
                default: long t = a; a = b; b = t;
            }
        }
        return sum + a - 2 * b + gcd(sum, 0x123456789aL);
    }
}
