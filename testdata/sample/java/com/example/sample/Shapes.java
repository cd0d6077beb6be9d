package com.example.sample;

public final class Shapes {
    /** Nothing else refers to the new point, so its fields outlive an unknown call. */
    public static int fresh(int side) {
        Point corner = new Point(side, 0);
        Thread.yield();
        return corner.x * corner.x + corner.y;
    }

    /** The same sum and product, spelled in two ways. */
    public static int common(int a, int b) {
        return (a + b) * (a * b) - (b + a) + (b * a);
    }

    /** One cast is enough. */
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
