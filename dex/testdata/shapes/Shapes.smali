# One of each thing that a DEX file can hold.
.class public Lp/Shapes;
.super Ljava/lang/Object;
.implements Ljava/lang/Runnable;
.source "Shapes.java"

.annotation runtime Lp/Tag;
    value = {
        .subannotation Lp/Tag;
            value = { 1, 2L, "three", null, true }
        .end subannotation
    }
.end annotation

.field public static final GREETING:Ljava/lang/String; = "nul \u0000, pair \ud83d\ude00, lone \ud800"
.field public static final NUL:Ljava/lang/String; = "nul\u0000"
.field public static final NUL_:Ljava/lang/String; = "nul\u0001"

.field private volatile count:I
    .annotation runtime Lp/Tag;
    .end annotation
.end field

.field private café:J

.method public constructor <init>()V
    .registers 1
    invoke-direct {p0}, Ljava/lang/Object;-><init>()V
    return-void
.end method

.method public static bootstrap(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;
    .registers 4
    const/4 v0, 0
    return-object v0
.end method

.method public static dynamic(J)I
    .registers 3
    const-method-handle v0, invoke-static@Lp/Shapes;->dynamic(J)I
    invoke-polymorphic {v0, p0, p1}, Ljava/lang/invoke/MethodHandle;->invoke([Ljava/lang/Object;)Ljava/lang/Object;, (J)I
    invoke-custom {p0, p1}, call_site_0("site", (J)I, 7)@Lp/Shapes;->bootstrap(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;
    move-result v0
    return v0
.end method

.method public static guarded(II)I
    .registers 2
    :first
    div-int/2addr p0, p1
    :second
    rem-int/2addr p0, p1
    :third
    div-int/2addr p0, p1
    :end
    return p0
    :typed
    return p1
    :any
    return p1
    .catch Ljava/lang/ArithmeticException; {:first .. :second} :typed
    .catchall {:first .. :end} :any
    .catch Ljava/lang/ArithmeticException; {:third .. :end} :typed
.end method

.method public static lines(I)I
    .registers 2
    .param p0, "n"
        .annotation runtime Lp/Other;
        .end annotation
    .end param
    .prologue
    .line 10
    const/4 v0, 0
    .local v0, "list":Ljava/util/List;, "Ljava/util/List<*>;"
    .line 500
    nop
    .end local v0
    .end local p0
    nop
    .restart local v0
    .restart local p0
    .source "Other.java"
    .epilogue
    .line 7
    return p0
.end method

.method public static payloads(I)[S
    .registers 2
    packed-switch p0, :packed
    sparse-switch p0, :sparse
    :fill
    new-array v0, p0, [S
    fill-array-data v0, :data
    return-object v0
    :packed
    .packed-switch -1
        :fill
        :fill
    .end packed-switch
    :sparse
    .sparse-switch
        -5 -> :fill
        1000 -> :fill
    .end sparse-switch
    :data
    .array-data 2
        1s -2s 3s
    .end array-data
.end method

.method public native outside()V
.end method

.method public run()V
    .registers 2
    .annotation runtime Lp/Tag;
    .end annotation
    const-string v0, "~~D8{\"compilation-mode\":\"debug\",\"min-api\":30}"
    const-string v0, "~~R8{\"compilation-mode\":\"release\",\"min-api\":29,\"pg-map-id\":\"abc\"}"
    const-string v0, "~~R8{\"backend\":\"cf\"}"
    return-void
.end method
