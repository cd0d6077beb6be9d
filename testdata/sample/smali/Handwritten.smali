# Shapes that javac and D8 do not leave behind.
.class public final Lcom/example/sample/Handwritten;
.super Ljava/lang/Object;

# The store puts back what the element holds.
.method public static sameStore([I)I
    .registers 4
    const/4 v0, 1
    aget v1, p0, v0
    aput v1, p0, v0
    aget v2, p0, v0
    add-int v1, v1, v2
    return v1
.end method

# The first branch decides the second, and nothing uses the product.
.method public static decided(I)I
    .registers 3
    mul-int v1, p0, p0
    if-lez p0, :other
    if-ltz p0, :never
    add-int/lit8 v0, p0, 1
    return v0
  :never
    const/16 v0, 99
    return v0
  :other
    neg-int v0, p0
    return v0
.end method
