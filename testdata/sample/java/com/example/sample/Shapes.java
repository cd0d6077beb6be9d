package com.example.sample;

public final class Shapes {
    /** Nothing else refers to the new point, so its fields outlive an unknown call. */
    public static int fresh(int side) {
        Point corner = new Point(side, 0);
        Thread.yield();
        return corner.x * corner.x + corner.y;
    }

    /** One value, spelled in three ways. */
    public static int common(int a, int b) {
        int result = (a + b) * (a * b + 7);
        if (result > 100) {
            result -= b * a + 7;
        }
        return result + (7 + a * b);
    }

    /** The test shows that the cast cannot fail. */
    public static int describe(Object shape) {
        return shape instanceof Point ? ((Point) shape).x + ((Point) shape).y : -1;
    }

    /** The two points may be one, so a.x has to be loaded again. */
    public static int aliased(Point a, Point b) {
        int before = a.x;
        b.x = before + 1;
        return a.x - before;
    }
}
