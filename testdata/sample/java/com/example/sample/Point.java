package com.example.sample;

public final class Point {
    int x, y;

    public Point(int x, int y) {
        this.x = x;
        this.y = y;
    }

    int x() {
        return x;
    }

    /** D8 loads each field once already, but leaves jumps to spare. */
    public int steps() {
        int across = x < 0 ? -x : x;
        int up = y < 0 ? -y : y;
        return x == y ? across : across + up;
    }

    /** The getter's body is known, so it hides nothing and is called once. */
    public int cross(Point other) {
        return x() * other.y - y * other.x() + x() * y;
    }
}
