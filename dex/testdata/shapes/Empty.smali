# A class without class data.
.class public interface abstract Lp/Empty;
.super Ljava/lang/Object;
