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

    /** Each field is read twice, and loaded once. */
    public int lengthSquared() {
        return x * x + y * y;
    }

    /** The getter's body is known, so it hides nothing and is called once. */
    public int cross(Point other) {
        return x() * other.y - y * other.x() + x() * y;
    }
}
