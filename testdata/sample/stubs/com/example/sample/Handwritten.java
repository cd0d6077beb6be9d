package com.example.sample;

/** What javac needs to know of smali/Handwritten.smali. It is not part of the app. */
public final class Handwritten {
    public static native int sameStore(int[] array);

    public static native int decided(int n);
}
