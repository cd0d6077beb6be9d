# Members with hidden-API flags.
.class public Lp/Hidden;
.super Ljava/lang/Object;

.field public static blacklist secret:I

.method public static greylist get()I
    .registers 1
    sget v0, Lp/Hidden;->secret:I
    return v0
.end method

.method public static whitelist open()V
    .registers 0
    return-void
.end method
