# Three equal bodies, for tests to make into one shared item. No debug info.
.class public Lq/Triplets;
.super Ljava/lang/Object;

.method public static a()I
    .registers 1
    const/4 v0, 1
    return v0
.end method

.method public static b()I
    .registers 1
    const/4 v0, 1
    return v0
.end method

.method public static c()I
    .registers 1
    const/4 v0, 1
    return v0
.end method
